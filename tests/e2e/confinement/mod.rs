//! A worker, its subagents and the check can harm nothing.
