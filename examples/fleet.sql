-- The numbers of `truefact fleet logs --by model`, in DuckDB. Here each log of a test suite is a run of its own.
-- In Spark, write `explode` for `unnest`, and make the view this way:
--
--   schema = """kind STRING, seq LONG, verdict STRING, supersedes LONG, corrects LONG,
--               alsoCorrects ARRAY<LONG>, possibleDuplicate BOOLEAN, actor STRUCT<model: STRING>"""
--   logs = spark.read.json("logs/", schema=schema, recursiveFileLookup=True, pathGlobFilter="*.jsonl")
--   logs.selectExpr("*", "_metadata.file_path AS filename").createOrReplaceTempView("records")

CREATE VIEW records AS
SELECT * FROM read_json('logs/**/*.jsonl', format = 'newline_delimited', filename = true, columns = {
  kind: 'VARCHAR', seq: 'BIGINT', verdict: 'VARCHAR', supersedes: 'BIGINT', corrects: 'BIGINT',
  alsoCorrects: 'BIGINT[]', possibleDuplicate: 'BOOLEAN', actor: 'STRUCT(model VARCHAR)'
});

WITH numbered AS (
  SELECT *, count(CASE WHEN kind = 'run' THEN 1 END)
              OVER (PARTITION BY filename ORDER BY seq NULLS FIRST) AS run_number
  FROM records
), fixes AS (
  SELECT filename, corrects AS seq FROM records WHERE corrects IS NOT NULL
  UNION SELECT filename, unnest(alsoCorrects) FROM records
), last_words AS (
  SELECT r.*, CASE WHEN r.kind = 'write' THEN r.verdict END AS outcome, f.seq IS NOT NULL AS corrected
  FROM numbered r LEFT JOIN fixes f ON f.filename = r.filename AND f.seq = r.seq
  WHERE NOT EXISTS (SELECT 1 FROM records s WHERE s.filename = r.filename AND s.supersedes = r.seq)
), runs AS (
  SELECT coalesce(max(actor.model), '(none)') AS model,
         count(outcome) AS writes,
         count(*) FILTER (WHERE outcome = 'landed') AS landed,
         count(*) FILTER (WHERE outcome = 'did-not-land') AS failed,
         count(*) FILTER (WHERE outcome = 'inconclusive') AS inconclusive,
         count(outcome) FILTER (WHERE possibleDuplicate) AS duplicates,
         count(*) FILTER (WHERE outcome = 'did-not-land' AND NOT corrected) > 0 AS run_failed,
         bool_or(kind IN ('gap', 'observer')) OR (run_number > 0 AND NOT bool_or(kind = 'seal')) AS unobserved
  FROM last_words GROUP BY filename, run_number
), totals AS (
  SELECT model, count(*) AS runs,
         count(*) FILTER (WHERE run_failed) AS runs_failed,
         count(*) FILTER (WHERE NOT run_failed AND NOT unobserved AND inconclusive = 0 AND writes > 0) AS runs_landed,
         sum(writes) AS writes, sum(landed) AS landed, sum(failed) AS failed,
         sum(inconclusive) AS inconclusive, sum(duplicates) AS duplicates
  FROM runs GROUP BY model
)
SELECT *,
       (failed + 1.9208 - 1.96 * sqrt(failed * (writes - failed) / nullif(writes, 0) + 0.9604)) / (writes + 3.8416) AS failed_low,
       (failed + 1.9208 + 1.96 * sqrt(failed * (writes - failed) / nullif(writes, 0) + 0.9604)) / (writes + 3.8416) AS failed_high
FROM totals ORDER BY model;
