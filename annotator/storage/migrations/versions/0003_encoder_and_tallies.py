"""The encoder setting, packed actions, and the tallies of sentences with their triggers."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"

_ADD = """INSERT INTO tallies (import_id, reviewed, sentences)
    VALUES ((SELECT import_id FROM documents WHERE id = new.document_id), new.reviewed, 1)
    ON CONFLICT (import_id, reviewed) DO UPDATE SET sentences = sentences + 1;"""
_SUBTRACT = """UPDATE tallies SET sentences = sentences - 1 WHERE reviewed = old.reviewed
    AND import_id = (SELECT import_id FROM documents WHERE id = old.document_id);"""
_TRIGGERS = {
    "sentence_added": f"AFTER INSERT ON sentences BEGIN {_ADD} END",
    "sentence_deleted": f"AFTER DELETE ON sentences BEGIN {_SUBTRACT} END",
    "sentence_reviewed": "AFTER UPDATE OF reviewed ON sentences WHEN new.reviewed != old.reviewed"
    f" BEGIN {_SUBTRACT} {_ADD} END",
    # A cascade would come too late, when nothing says which import the sentences were of.
    "document_deleted": "BEFORE DELETE ON documents"
    " BEGIN DELETE FROM sentences WHERE document_id = old.id; END",
}


def upgrade() -> None:
    op.add_column("state", sa.Column("encoder", sa.Text(), nullable=True))
    op.add_column("models", sa.Column("encoded", sa.Boolean(), nullable=True))
    op.add_column("actions", sa.Column("packed", sa.LargeBinary(), nullable=True))
    owner = sa.ForeignKey("imports.id", ondelete="CASCADE")
    op.create_table(
        "tallies",
        sa.Column("import_id", sa.Integer(), owner, primary_key=True),
        sa.Column("reviewed", sa.Integer(), primary_key=True),
        sa.Column("sentences", sa.Integer(), nullable=False),
        sqlite_with_rowid=False,
    )
    op.execute(
        "INSERT INTO tallies SELECT import_id, reviewed, count(*)"
        " FROM sentences JOIN documents ON documents.id = document_id GROUP BY import_id, reviewed"
    )
    for name, definition in _TRIGGERS.items():
        op.execute(f"CREATE TRIGGER {name} {definition}")
