"""The revision at which the set of documents last changed, and the confidence floor.

From this format on, the content of an annotator's version may have a fourth element, with span IDs.
"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    column = sa.Column("document_revision", sa.Integer(), nullable=False, server_default="0")
    op.add_column("state", column)
    op.add_column("state", sa.Column("confidence_floor", sa.Float()))
