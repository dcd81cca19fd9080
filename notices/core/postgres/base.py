from typing import Any

from django.db import InternalError
from django.db.backends.postgresql import base
from psycopg.pq import TransactionStatus


class DatabaseWrapper(base.DatabaseWrapper):
    def chunked_cursor(self) -> Any:
        """Keep no cursor on the server between transactions, when a pooler may give us another session.

        So `iterator()` reads in flat memory only inside a transaction, such as a `snapshot`.
        """
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()

    def _commit(self) -> None:
        """Postgres answers COMMIT with a silent rollback once any statement of the transaction has failed."""
        if self.connection and self.connection.info.transaction_status == TransactionStatus.INERROR:
            raise InternalError("A statement failed earlier in this transaction, so nothing was stored.")
        super()._commit()  # type: ignore[misc]
