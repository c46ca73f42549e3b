from typing import Any

from django.db import migrations

_SQLITE_QUARTER = "strftime('%s', substr({row}.created_at, 1, 19)) / 900"
_POSTGRES_QUARTER = "floor(extract(epoch FROM {row}.created_at) / 900)"
_COUNTED = "form_id, created_at, status, read_at"


def _change(row: str, step: int, quarter: str) -> str:
    return f"""INSERT INTO forms_countchange (form_id, quarter, accepted, unread, spam) VALUES (
        {row}.form_id,
        {quarter.format(row=row)},
        CASE WHEN {row}.status = 'accepted' THEN {step} ELSE 0 END,
        CASE WHEN {row}.status = 'accepted' AND {row}.read_at IS NULL THEN {step} ELSE 0 END,
        CASE WHEN {row}.status = 'spam' THEN {step} ELSE 0 END
    );"""


_SQLITE_ADD, _SQLITE_TAKE = _change("new", 1, _SQLITE_QUARTER), _change("old", -1, _SQLITE_QUARTER)

CREATE = {
    "sqlite": [
        f"CREATE TRIGGER forms_count_insert AFTER INSERT ON forms_submission BEGIN {_SQLITE_ADD} END",
        f"CREATE TRIGGER forms_count_delete AFTER DELETE ON forms_submission BEGIN {_SQLITE_TAKE} END",
        f"""CREATE TRIGGER forms_count_update AFTER UPDATE OF {_COUNTED} ON forms_submission
        BEGIN {_SQLITE_TAKE} {_SQLITE_ADD} END""",
    ],
    "postgresql": [
        f"""CREATE FUNCTION forms_count() RETURNS trigger LANGUAGE plpgsql AS $$ BEGIN
            IF TG_OP != 'INSERT' THEN {_change("old", -1, _POSTGRES_QUARTER)} END IF;
            IF TG_OP != 'DELETE' THEN {_change("new", 1, _POSTGRES_QUARTER)} END IF;
            RETURN NULL;
        END $$""",
        f"""CREATE TRIGGER forms_count AFTER INSERT OR DELETE OR UPDATE OF {_COUNTED} ON forms_submission
        FOR EACH ROW EXECUTE FUNCTION forms_count()""",
    ],
}
DROP = {
    "sqlite": [f"DROP TRIGGER forms_count_{event}" for event in ("insert", "delete", "update")],
    "postgresql": ["DROP FUNCTION forms_count CASCADE"],
}


def create(apps: Any, schema_editor: Any) -> None:
    for statement in CREATE[schema_editor.connection.vendor]:
        schema_editor.execute(statement, None)


def drop(apps: Any, schema_editor: Any) -> None:
    for statement in DROP[schema_editor.connection.vendor]:
        schema_editor.execute(statement, None)


class Migration(migrations.Migration):
    dependencies = [("forms", "0002_search_index")]
    operations = [migrations.RunPython(create, drop)]
