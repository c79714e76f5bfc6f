"""The knowledge graph."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    _table(
        "graphs",
        sa.Column("active", sa.Boolean(), nullable=False),
        sa.Column("created_at", sa.Float(), nullable=False),
    )
    _table(
        "graph_parts",
        sa.Column("graph_id", sa.Integer(), _owner("graphs"), nullable=False),
        sa.Column("data", sa.LargeBinary(), nullable=False),
    )
    _table(
        "entities",
        sa.Column("graph_id", sa.Integer(), _owner("graphs"), nullable=True),
        sa.Column("replaces", sa.Integer(), nullable=True),
        *_texts("key", "name", "aliases", "english", "type", "description", "forms"),
    )
    _table(
        "facts",
        sa.Column("entity_id", sa.Integer(), _owner("entities"), nullable=False),
        *_texts("predicate", "target"),
        sa.Column("literal", sa.Boolean(), nullable=False),
    )
    _table("aliases", *_texts("key", "name"))
    op.create_index("parts_by_graph", "graph_parts", ["graph_id"])
    op.create_index("entities_by_key", "entities", ["key"])
    op.create_index("entities_by_graph", "entities", ["graph_id"])
    op.create_index(
        "entities_replaced", "entities", ["replaces"], sqlite_where=sa.text("replaces IS NOT NULL")
    )
    op.create_index("facts_by_entity", "facts", ["entity_id"])
    op.create_index("facts_by_target", "facts", ["target"])
    op.create_index("aliases_by_key", "aliases", ["key"])


def _table(name: str, *columns: sa.Column[Any]) -> None:
    key = sa.Column("id", sa.Integer(), primary_key=True)
    op.create_table(name, key, *columns, sqlite_autoincrement=True)


def _owner(table: str) -> sa.ForeignKey:
    return sa.ForeignKey(f"{table}.id", ondelete="CASCADE")


def _texts(*names: str) -> list[sa.Column[str]]:
    return [sa.Column(name, sa.Text(), nullable=False) for name in names]
