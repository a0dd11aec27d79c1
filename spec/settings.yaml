# yaml-language-server: $schema=generated/settings.schema.json
config:
  type: path
  env: [OCMCP_CONFIG]
  description: The config file to read in place of the usual one. It is no key in that file.

profile:
  type: text
  env: [OPENCODE_TOOL_PROFILE]
  description: The profile that chooses the listed tools and their defaults. Unset, it is `default`.

toolsets:
  type: list
  env: [OCMCP_TOOLSETS]
  description: Toolsets or tools to list, comma-separated. They add to a profile that you name; otherwise they are the whole list.

exclude:
  type: list
  env: [OCMCP_EXCLUDE]
  description: Toolsets or tools that can be neither listed nor called, comma-separated.

read_only:
  type: switch
  env: [OCMCP_READ_ONLY]
  default: "false"
  description: Allow only tools that change nothing.

max_result_chars:
  type: count
  env: [OPENCODE_MCP_MAX_TEXT]
  default: "20000"
  description: Longer results are cut, and `read_more` gives the rest. At least 1,000.

transport:
  type: text
  env: [MCP_MODE]
  default: stdio
  description: "`http`, or `sse` which means the same, serves over HTTP as `serve --http` does."

port:
  type: port
  env: [OCMCP_HTTP_PORT, PORT]
  default: "3000"
  description: The port to serve HTTP on. 0 takes a free one.

dashboard_port:
  type: port
  env: [OCMCP_DASHBOARD_PORT]
  default: "3001"
  description: The port of `ocmcp dashboard`. 0 takes a free one.

bind:
  type: text
  env: [OCMCP_HTTP_BIND]
  default: 127.0.0.1
  description: The address to serve HTTP on. `0.0.0.0` lets other machines connect.

http_token:
  type: secret
  env: [OCMCP_HTTP_TOKEN]
  description: The bearer token that HTTP clients must send, of at least 16 characters. Unset, one is made and kept as `http-token` in the state folder.

allowed_hosts:
  type: list
  env: [OCMCP_HTTP_ALLOWED_HOSTS]
  description: Host names under which the HTTP server is reached, comma-separated, beside `localhost` and its addresses.

max_connections:
  type: count
  env: [OCMCP_HTTP_MAX_CONNECTIONS]
  default: "256"
  description: The most HTTP connections served at once.

max_sessions:
  type: count
  env: [OCMCP_HTTP_MAX_SESSIONS]
  default: "1000"
  description: The most sessions kept at `/mcp`.

base_url:
  type: text
  env: [OPENCODE_BASE_URL, OPENCODE_URL]
  description: A running OpenCode to attach to. Unset, ocmcp starts its own on first use.

username:
  type: text
  env: [OPENCODE_SERVER_USERNAME]
  default: opencode
  description: The user name for that OpenCode.

password:
  type: secret
  env: [OPENCODE_SERVER_PASSWORD]
  description: Its password. An OpenCode that ocmcp starts gets a random one unless this is set.

auto_serve:
  type: switch
  env: [OPENCODE_AUTO_SERVE]
  description: "`false` never starts OpenCode, and without a URL attaches to the host name and port (4096). `true` also starts it at a loopback URL where nothing answers."

opencode_bin:
  type: path
  env: [OPENCODE_BIN, OPENCODE_MCP_BIN]
  default: opencode
  description: The OpenCode executable to start.

opencode_hostname:
  type: text
  env: [OPENCODE_HOSTNAME]
  default: 127.0.0.1
  description: The address at which it listens.

opencode_port:
  type: port
  env: [OPENCODE_PORT]
  description: The port at which it listens. Unset, a free one.

backend:
  type: text
  env: [OPENCODE_BACKEND]
  default: auto
  description: "`v1` or `v2` refuses an OpenCode of the other major version."

request_timeout_ms:
  type: count
  env: [OPENCODE_TIMEOUT_MS]
  default: "120000"
  description: The longest that one request to OpenCode may take. It does not limit a task.

default_directory:
  type: text
  env: [OPENCODE_DEFAULT_CWD]
  description: The folder of the workspace `default`. Unset, the working directory.

default_provider:
  type: text
  env: [OPENCODE_DEFAULT_PROVIDER]
  description: The provider for sessions that name none.

default_model:
  type: text
  env: [OPENCODE_DEFAULT_MODEL, OPENCODE_MCP_MODEL]
  description: The model for sessions that name none, as an id or `provider/model`. Unset, OpenCode's own default.

prefer_free_model:
  type: switch
  env: [OCMCP_PREFER_FREE_MODEL]
  default: "false"
  description: With no default model set, delegate to a free one rather than to OpenCode's own default.

allowed_dirs:
  type: paths
  env: [OPENCODE_MCP_ALLOWED_DIRS]
  description: The only folders in which a delegation may write, and from which it may attach files outside the project. Separated as in `PATH`.

delegate_timeout_seconds:
  type: count
  env: [OPENCODE_MCP_TIMEOUT]
  default: "180"
  description: The default `timeout_sec` of `delegate`.

verify_timeout_seconds:
  type: count
  env: [OCMCP_VERIFY_TIMEOUT]
  default: "1800"
  description: How long a `verifyCmd` may run, unless the call or the project says otherwise.

report_shape:
  type: text
  env: [OCMCP_REPORT_SHAPE]
  default: short
  description: "`nested` gives a delegation's report with every field, and under `result` when it is waited for, as the replaced servers' profiles do."

sandbox:
  type: text
  env: [OCMCP_SANDBOX]
  default: auto
  description: "`off` lets workers and checks run unconfined. `namespaces`, `landlock` or `seatbelt` allows only that mechanism."

sandbox_env:
  type: list
  env: [OCMCP_SANDBOX_ENV]
  description: Variables that workers and checks get although they look like keys, comma-separated.

sandbox_readable:
  type: paths
  env: [OCMCP_SANDBOX_READABLE]
  description: Paths that workers and checks may read although the sandbox would hide them. Separated as in `PATH`.

sandbox_writable:
  type: paths
  env: [OCMCP_SANDBOX_WRITABLE]
  description: Paths outside the project that commands of workers and checks may write to. Separated as in `PATH`.

state_dir:
  type: path
  env: [OCMCP_STATE_DIR, OPENCODE_MCP_STATE]
  description: The folder for jobs, snapshots and worktrees. Unset, `ocmcp` in the user's state folder (`~/.local/state`).

store_root:
  type: path
  env: [OPENCODE_MCP_STORE_ROOT, OPENCODE_TASK_STORE]
  keep_empty: true
  description: Another folder for the job store. Empty keeps jobs in memory.

scope:
  type: text
  env: [OPENCODE_MCP_SCOPE]
  default: default
  description: Processes see each other's jobs only within one scope.

job_ttl_ms:
  type: count
  env: [OPENCODE_MCP_TTL_MS]
  default: "86400000"
  description: How long an ended job is kept.

data_dir:
  type: path
  env: [OCMCP_DATA_DIR]
  description: The folder for notes, code indexes and the embedding model. Unset, `ocmcp` in the user's data folder (`~/.local/share`).

memory_path:
  type: text
  env: [MCP_MEMORY_PATH]
  description: Another place for the notes, as a folder or an `s3://` URL.

memory_timeout_ms:
  type: count
  env: [OCMCP_MEMORY_TIMEOUT_MS]
  default: "30000"
  description: The longest that a tool waits for the memory store.

embedder:
  type: text
  env: [OCMCP_EMBEDDER]
  default: builtin
  description: "`builtin` runs all-MiniLM-L6-v2 in this process. `ollama` asks Ollama."

embedding_model:
  type: text
  env: [OCMCP_EMBEDDING_MODEL]
  default: nomic-embed-text
  description: The model of the `ollama` embedder.

model_dir:
  type: path
  env: [OCMCP_MODEL_DIR]
  description: A folder with `model.onnx` and `tokenizer.json` for the `builtin` embedder. With it, nothing is downloaded.

hf_endpoint:
  type: text
  env: [HF_ENDPOINT]
  default: https://huggingface.co
  description: Where the embedding model is downloaded from.

ollama_host:
  type: text
  env: [OLLAMA_HOST]
  default: 127.0.0.1:11434
  description: Ollama's address.

inference_model:
  type: text
  env: [MCP_INFERENCE_MODEL]
  default: llama3
  keep_empty: true
  description: The Ollama model that restates prompts for `refine_prompt`, if Ollama is running. Empty never asks Ollama.

inference_timeout_ms:
  type: count
  env: [OCMCP_INFERENCE_TIMEOUT_MS]
  default: "10000"
  description: How long `refine_prompt` waits for that model.

enable_context7:
  type: switch
  env: [ENABLE_CONTEXT7]
  description: Whether `refine_prompt` may fetch library documentation from Context7. Unset, only with a key.

context7_api_key:
  type: secret
  env: [CONTEXT7_API_KEY]
  description: The key for Context7.

context7_api_url:
  type: text
  env: [CONTEXT7_API_URL]
  default: https://context7.com/api
  description: The address of Context7's API.

use_hybrid:
  type: switch
  env: [USE_HYBRID]
  default: "true"
  description: Ask Context7 only when local confidence is below the threshold. `false` asks it every time.

local_confidence_threshold:
  type: number
  env: [LOCAL_CONFIDENCE_THRESHOLD]
  default: "0.7"
  description: That threshold, from 0 to 1.

log_level:
  type: text
  env: [MCP_LOG_LEVEL]
  default: warn
  description: "`off`, `error`, `warn`, `info`, `debug` or `trace`."

log_file:
  type: path
  env: [MCP_LOG_FILE]
  description: A file to append the log to, in place of standard error.
