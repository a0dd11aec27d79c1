-- `owner` is the process that drives the job, and is null once the job has ended.
CREATE TABLE jobs (
    position INTEGER PRIMARY KEY AUTOINCREMENT,
    id TEXT NOT NULL UNIQUE,
    scope TEXT NOT NULL,
    session TEXT,
    owner TEXT,
    expires INTEGER,
    job TEXT NOT NULL
) STRICT;
CREATE INDEX jobs_by_scope ON jobs (scope, position);
CREATE INDEX jobs_by_session ON jobs (session, position);
CREATE INDEX jobs_by_expiry ON jobs (expires);
CREATE INDEX unfinished_jobs ON jobs (scope, position) WHERE owner IS NOT NULL;

-- What one process asks of another that drives a job.
CREATE TABLE orders (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    job TEXT NOT NULL,
    owner TEXT NOT NULL,
    body TEXT NOT NULL,
    receipt TEXT
) STRICT;

-- What a delegation changed, for reading.
CREATE TABLE diffs (
    job TEXT PRIMARY KEY REFERENCES jobs (id) ON DELETE CASCADE,
    diff TEXT NOT NULL
) STRICT;

-- The restrictions that a delegation's session keeps.
CREATE TABLE contracts (session TEXT PRIMARY KEY, contract TEXT NOT NULL) STRICT;

-- `user` is the process in which a call is using the name.
CREATE TABLE named_sessions (name TEXT PRIMARY KEY, entry TEXT NOT NULL, user TEXT) STRICT;

-- Other programs' files that were read once.
CREATE TABLE imports (path TEXT PRIMARY KEY) STRICT;
