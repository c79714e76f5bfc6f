"""The project file: schema, migrations, queries and the undo log."""

# Undo looks tables up by name, so all of them must be defined.
from annotator.storage import knowledge_base_schema as knowledge_base_schema
