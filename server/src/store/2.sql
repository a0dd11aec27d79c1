-- A job's untyped record becomes a typed task. The table gets a new name, so that an older ocmcp
-- that is still running cannot write the old form into it.
ALTER TABLE jobs RENAME TO tasks;
ALTER TABLE tasks RENAME COLUMN job TO task;
ALTER TABLE tasks ADD COLUMN parent TEXT;
CREATE INDEX tasks_by_parent ON tasks (parent) WHERE parent IS NOT NULL;

-- Version 1 told a racer's race only in its title, "MODEL for JOB".
UPDATE tasks SET parent = substr(task ->> 'title', -36)
WHERE task ->> 'is_delegation' AND substr(task ->> 'title', -41, 9) = ' for job_';

-- `json_patch` drops the fields that are null. The work is set apart from it, to stay as it is.
UPDATE tasks SET task = json_set(json_patch('{}', json_object(
    'id', id,
    'parent', parent,
    'title', task -> 'title',
    'host', task -> 'host',
    'directory', task -> 'directory',
    'session_id', task -> 'session_id',
    'message_id', task -> 'message_id',
    'created_at', task -> 'created_at',
    'updated_at', task -> 'updated_at',
    'expires_at', task -> 'expires_at',
    'contract', json_object(
        'access', CASE
            WHEN NOT task ->> 'is_delegation' THEN 'unguarded'
            WHEN task ->> '$.report.agentMode' = 'plan' THEN 'read'
            ELSE 'write' END,
        'in_copy', json(iif(task ->> '$.report.applied' IS NULL, 'false', 'true'))),
    'phase', json(CASE task ->> 'status'
        WHEN 'accepted' THEN '"queued"'
        WHEN 'completed' THEN '"completed"'
        WHEN 'cancelled' THEN '"cancelled"'
        WHEN 'failed' THEN json_object('failed', task -> 'error')
        ELSE '"working"' END),
    'progress', json_object(
        'delivery', CASE task ->> 'status' WHEN 'accepted' THEN 'unsent' WHEN 'unknown' THEN 'in_doubt' ELSE 'sent' END,
        'queued_behind', task -> 'queued_behind',
        'inputs', task -> 'inputs',
        'answered', task -> 'answered',
        'retry', task -> 'retry',
        'activity', task -> 'activity'),
    'report', json_object(
        'verdict', task -> '$.report.status',
        'duration_ms', task -> '$.report.durationMs',
        'failed_models', task -> '$.report.fallbackAttempts',
        'alternatives', task -> '$.report.availableRecommendedModels',
        'timeout_reason', task -> '$.report.timeoutReason',
        'extensions', task -> '$.report.extensionsGranted',
        'heal_rounds', task -> '$.report.healAttemptsUsed',
        'check', task -> '$.report.verifyResult',
        'notes_used', task -> '$.report.notesUsed',
        'warnings', task -> '$.report.warnings',
        'racers', task -> '$.report.race',
        'touched', task -> '$.report.touchedFiles',
        'diff_stat', task -> '$.report.diffStat',
        'unexpected', task -> '$.report.unexpectedFiles',
        'changed_by_check', task -> '$.report.changedByCheck',
        'changed_meanwhile', task -> '$.report.changedMeanwhile',
        'has_committed', task -> '$.report.unauthorizedCommitDetected',
        'applied', task -> '$.report.applied',
        'patch', task -> '$.report.patch',
        'can_undo', task -> '$.report.canUndo',
        'undone', task -> '$.report.undone')
)), '$.report.work', task -> 'work');

-- Version 1 cut a diff at 1 MiB without a word.
UPDATE diffs SET diff = diff || char(10) || '[The rest of this diff was not stored.]' || char(10)
WHERE length(CAST(diff AS BLOB)) >= 1048573;

ALTER TABLE contracts ADD COLUMN used INTEGER NOT NULL DEFAULT 0;
UPDATE contracts SET used = unixepoch() * 1000;

-- A name's use is now told by a file lock.
ALTER TABLE named_sessions DROP COLUMN user;
