"""The quick ways to insert and to query give what the ORM gives."""

from contextlib import nullcontext, suppress
from datetime import UTC, datetime

import pytest
from django.core.cache import cache
from django.db import DatabaseError, IntegrityError, connection, transaction

from notices.core.inserts import assign_keys, deferred_writes, insert, read_ahead, update
from notices.core.models import CacheEntry, DataKey, SearchHash
from notices.core.queries import compiled, together

pytestmark = pytest.mark.django_db

NOON = datetime(2026, 3, 4, 12, 0, 0, 123456, UTC)
AWKWARD = "O'Neil \\ 100% %s ; -- é 李"


@compiled
def hashes(master_key_id, digests):
    found = SearchHash.objects.filter(key__master_key_id=master_key_id, digest__in=digests)
    return found.select_related("key").order_by("pk")


def test_values_come_back_as_they_were_given():
    key = DataKey(wrapped=bytes(range(256)), master_key_id="", destroyed_at=None)
    rows = [SearchHash(key=key, digest=AWKWARD), key, CacheEntry(AWKWARD, {AWKWARD: [1.5, None]}, NOON)]
    assign_keys(rows)
    insert(rows)
    stored = SearchHash.objects.get(pk=rows[0].pk)
    assert (stored.digest, stored.key, bytes(stored.key.wrapped)) == (AWKWARD, key, bytes(range(256)))
    assert stored.key.destroyed_at is None
    assert list(CacheEntry.objects.values_list()) == [(AWKWARD, {AWKWARD: [1.5, None]}, NOON)]


def test_keys_rise_in_the_order_of_the_rows_and_are_never_given_twice():
    deleted = DataKey.objects.create()
    before = deleted.pk
    deleted.delete()
    rows = [DataKey(), DataKey()]
    assign_keys(rows)
    insert(rows)
    assert before < rows[0].pk < rows[1].pk < DataKey.objects.create().pk


def test_one_bad_row_saves_nothing():
    with pytest.raises(IntegrityError), transaction.atomic():
        insert([DataKey(), CacheEntry("twice", 1, NOON), CacheEntry("twice", 2, NOON)])
    assert not DataKey.objects.exists()


def test_an_update_changes_its_own_row_and_refuses_one_that_is_not_stored():
    mine, other = (CacheEntry.objects.create(pk=name, value=1, expires_at=NOON) for name in ("mine", "other"))
    mine.value = {AWKWARD: None}
    update(mine)
    assert list(CacheEntry.objects.order_by("pk").values_list("value", flat=True)) == [
        mine.value,
        other.value,
    ]
    with pytest.raises(DatabaseError, match="not stored"), transaction.atomic():
        update(CacheEntry("absent", 1, NOON))


def test_deferred_writes_are_seen_by_the_next_query_and_stored_at_the_end():
    first, second = DataKey(master_key_id="first"), DataKey(master_key_id="second")
    with deferred_writes():
        assign_keys([first])
        insert([first])
        first.master_key_id = "changed"
        update(first)
        first.master_key_id = "never saved"
        assign_keys([second])
        assert DataKey.objects.get().master_key_id == "changed"
        insert([second])
    stored = DataKey.objects.order_by("pk").values_list("pk", "master_key_id")
    assert list(stored) == [(first.pk, "changed"), (second.pk, "second")]


def test_a_read_ahead_leaves_the_writes_waiting_for_the_next_query():
    with deferred_writes():
        key = DataKey(master_key_id="waiting")
        rows = [key, SearchHash(key=key, digest="a")]
        assign_keys(rows)
        insert(rows)
        assert read_ahead(hashes.statement("waiting", {"a"})) == [[]]
        assert hashes("waiting", {"a"}) == rows[1:]


@pytest.mark.parametrize("drawn", [0, 1, 3, 9])
def test_keys_rise_and_are_given_once_however_many_were_drawn_ahead(drawn):
    first, second = [DataKey(), DataKey()], [DataKey(), DataKey()]
    with deferred_writes():
        read_ahead(hashes.statement("", {"a"}), keys={DataKey: drawn})
        for rows in (first, second):
            assign_keys(rows)
            insert(rows)
    keys = [row.pk for row in (*first, *second, DataKey.objects.create())]
    assert keys == list(DataKey.objects.order_by("pk").values_list("pk", flat=True))


def test_deferred_writes_are_undone_with_the_block_that_made_them():
    def fail_after(name, block):
        with suppress(ZeroDivisionError), block():
            insert([CacheEntry(name, 1, NOON)])
            raise ZeroDivisionError

    fail_after("outermost", deferred_writes)
    with deferred_writes():
        insert([CacheEntry("before", 1, NOON)])
        fail_after("in a savepoint", transaction.atomic)
        fail_after("nested", deferred_writes)
        insert([CacheEntry("after", 1, NOON)])
    assert sorted(CacheEntry.objects.values_list("pk", flat=True)) == ["after", "before"]


@pytest.mark.parametrize("write", [lambda row: insert([row, row]), update])
def test_a_deferred_write_that_is_refused_saves_nothing(write):
    @deferred_writes()
    def save():
        insert([DataKey()])
        write(CacheEntry("bad", 1, NOON))

    with pytest.raises(DatabaseError):
        save()
    assert not DataKey.objects.exists()


@pytest.mark.parametrize("block", [nullcontext, transaction.atomic])
def test_a_refused_write_fails_its_transaction_even_if_other_code_catches_the_error(block):
    @deferred_writes()
    def save():
        insert([DataKey()])
        with suppress(DatabaseError), block():
            insert([CacheEntry("twice", 1, NOON)] * 2)
            CacheEntry.objects.exists()

    with pytest.raises(IntegrityError):
        save()
    assert not DataKey.objects.exists()


def test_a_compiled_query_answers_for_each_calls_own_arguments():
    key = DataKey.objects.create(master_key_id="one", destroyed_at=NOON)
    first, second = (SearchHash.objects.create(key=key, digest=text) for text in ("plain", AWKWARD))
    assert hashes("one", {"plain"}) == [first]
    assert [(row, row.key.destroyed_at) for row in hashes("one", {AWKWARD})] == [(second, NOON)]
    assert hashes("two", {"plain"}) == hashes("one", set()) == []
    assert hashes("one", {"plain", AWKWARD}) == [first, second]
    asked = [{AWKWARD}, set(), {"plain"}]
    assert together(*(hashes.statement("one", digests) for digests in asked)) == [[second], [], [first]]


def test_the_cache_adds_only_where_no_entry_is_alive():
    assert cache.add("name", {"first": AWKWARD}, 60)
    assert not cache.add("name", 2, 60)
    assert cache.get("name") == {"first": AWKWARD}
    cache.set("name", 3, 0)
    assert cache.get("name") is None
    assert cache.add("name", "4", None)
    assert cache.get("name") == "4"


@pytest.mark.django_db(transaction=True)
def test_a_transaction_that_hid_a_failed_query_is_stored_or_raises():
    def save():
        with transaction.atomic():
            DataKey.objects.create()
            with suppress(DatabaseError), connection.cursor() as cursor:
                cursor.execute("SELECT * FROM no_such_table")

    if connection.vendor == "postgresql":
        with pytest.raises(DatabaseError, match="nothing was stored"):
            save()
    else:
        save()
    assert DataKey.objects.exists() == (connection.vendor != "postgresql")
