from typing import Any

from django.db import migrations

_WAS_INDEXED = "EXISTS (SELECT 1 FROM forms_search_docsize WHERE id = old.id)"
_FORGET = "INSERT INTO forms_search (forms_search, rowid, search_text) VALUES ('delete', old.id, old.search_text)"

CREATE = {
    "sqlite": [
        # Without positions the index is a fraction of the size, and no text can be read back from it.
        """CREATE VIRTUAL TABLE forms_search USING fts5(
            search_text, content=forms_submission, content_rowid=id, tokenize='trigram case_sensitive 1', detail=none
        )""",
        f"""CREATE TRIGGER forms_search_delete AFTER DELETE ON forms_submission WHEN {_WAS_INDEXED}
        BEGIN {_FORGET}; END""",
        f"""CREATE TRIGGER forms_search_update AFTER UPDATE OF search_text ON forms_submission
        WHEN old.search_text != new.search_text AND {_WAS_INDEXED}
        BEGIN {_FORGET}; INSERT INTO forms_search (rowid, search_text) VALUES (new.id, new.search_text); END""",
    ],
    "postgresql": [
        "CREATE EXTENSION IF NOT EXISTS pg_trgm",
        "CREATE INDEX forms_search ON forms_submission USING gin (search_text gin_trgm_ops)",
    ],
}
DROP = {
    "sqlite": ["DROP TRIGGER forms_search_delete", "DROP TRIGGER forms_search_update", "DROP TABLE forms_search"],
    "postgresql": ["DROP INDEX forms_search"],
}


def create(apps: Any, schema_editor: Any) -> None:
    for statement in CREATE[schema_editor.connection.vendor]:
        schema_editor.execute(statement, None)


def drop(apps: Any, schema_editor: Any) -> None:
    for statement in DROP[schema_editor.connection.vendor]:
        schema_editor.execute(statement, None)


class Migration(migrations.Migration):
    dependencies = [("forms", "0001_initial")]
    operations = [migrations.RunPython(create, drop)]
