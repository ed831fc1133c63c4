"""Alembic's entry point. `baserate.store.migrate` hands it a connection, inside a transaction."""

from alembic import context

from baserate.store.tables import metadata

context.configure(
    connection=context.config.attributes["connection"],
    target_metadata=metadata,
    render_as_batch=True,
    transactional_ddl=True,
)
context.run_migrations()
