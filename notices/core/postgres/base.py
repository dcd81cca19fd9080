from typing import Any

from django.db.backends.postgresql import base


class DatabaseWrapper(base.DatabaseWrapper):
    def chunked_cursor(self) -> Any:
        """Keep no cursor on the server between transactions, when a pooler may give us another session.

        So `iterator()` reads in flat memory only inside a transaction, such as a `snapshot`.
        """
        return super().chunked_cursor() if self.in_atomic_block else self.cursor()
