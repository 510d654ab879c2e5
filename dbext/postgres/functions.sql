
-- The functions in C. The extension's script is plain.sql followed by this file.

CREATE OR REPLACE FUNCTION hamming(a bigint, b bigint) RETURNS integer
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE AS 'MODULE_PATHNAME', 'firstseen_hamming';

CREATE FUNCTION simhash(document text, preset text DEFAULT 'text') RETURNS bigint
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100 AS 'MODULE_PATHNAME', 'firstseen_simhash';

CREATE FUNCTION resemblance(a text, b text) RETURNS double precision
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 200 AS 'MODULE_PATHNAME', 'firstseen_resemblance';

CREATE FUNCTION content_digest(VARIADIC names_and_values text[]) RETURNS text
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 100 AS 'MODULE_PATHNAME', 'firstseen_content_digest';

CREATE FUNCTION is_repeat(
    newcomer text, parent text, preset text DEFAULT 'text', strictness text DEFAULT 'normal'
) RETURNS boolean
LANGUAGE c IMMUTABLE STRICT PARALLEL SAFE COST 400 AS 'MODULE_PATHNAME', 'firstseen_is_repeat';
