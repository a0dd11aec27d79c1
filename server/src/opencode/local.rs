//! What ocmcp does itself where a dialect has no route and the project is on this machine.
