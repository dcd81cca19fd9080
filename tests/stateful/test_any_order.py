import pytest
from hypothesis import given, seed
from hypothesis import strategies as st
from hypothesis.stateful import run_state_machine_as_test

from tests.stateful.base import SEED, SETTINGS
from tests.stateful.machine import AnyOrder


def test_every_promise_holds_after_any_actions_in_any_order(db):
    run_state_machine_as_test(seed(SEED)(lambda: AnyOrder()), settings=SETTINGS)


@seed(SEED)
@SETTINGS
@given(data=st.data())
def test_every_promise_holds_after_every_action_in_a_random_order(db, data):
    """Hypothesis leaves many actions out of each example. Here any two meet in one, in either order."""
    machine = AnyOrder()
    try:
        machine.begin(basis="debt", joint=data.draw(st.booleans(), label="joint"))
        rules = {rule.function.__name__: rule for rule in machine.rules}
        for name in data.draw(st.permutations(list(rules)), label="order"):
            rule = rules[name]
            if all(holds(machine) for holds in rule.preconditions):
                arguments = data.draw(st.fixed_dictionaries(rule.arguments), label=name)
                rule.function(machine, **arguments)
                machine.nothing_approved_is_lost()
                machine.nobody_is_forgotten_or_held_without_cause()
        machine.each_count_on_home_equals_its_list()
        machine.verify_is_clean()
    finally:
        machine.teardown()


ORDERS = {
    "mistakes in the set-up that are removed": [
        ("add_a_reason_by_mistake", {"approved": True, "restored": False}),
        ("add_a_reason_by_mistake", {"approved": False, "restored": True}),
        ("add_a_product_and_a_bureau_by_mistake", {"approved": True}),
        ("add_a_product_and_a_bureau_by_mistake", {"approved": False}),
        ("try_to_remove_what_letters_need", {}),
        ("edit", {"name": "printed_name", "days_ahead": 0, "approved": True}),
        ("verify_is_clean", {}),
    ],
    "shadow decisions around an amendment": [
        ("approve_in_shadow_at_another_address", {"n": 0}),
        ("amend_the_decider", {"n": 0}),
        ("approve_in_shadow_at_another_address", {"n": 0}),
        ("look_at_an_application", {"n": 0}),
        ("each_count_on_home_equals_its_list", {}),
        ("verify_is_clean", {}),
    ],
    "a set-up that is overtaken, and applied again before a scheduled change": [
        ("edit", {"name": "signatory", "days_ahead": 20, "approved": True}),
        ("apply_a_set_up", {"names": {"phone", "statement"}}),
        ("edit", {"name": "statement", "days_ahead": 0, "approved": True}),
        ("approve_the_set_up", {}),
        ("apply_a_set_up", {"names": {"phone", "statement"}}),
        ("approve_the_set_up", {}),
    ],
    "answers that are replaced, outdated and corrected": [
        ("open_a_link", {"n": 0}),
        ("answer_a_request_for_review", {"n": 0, "verdict": "approve"}),
        ("answer_a_request_for_review", {"n": 0, "verdict": "approve"}),
        ("answer_a_request_for_review", {"n": 0, "verdict": "reject"}),
        ("open_a_link", {"n": 2}),
        ("amend_the_decider", {"n": 0}),
        ("open_a_link", {"n": 2}),
        ("answer_a_request_for_review", {"n": 0, "verdict": "approve"}),
        ("open_a_link", {"n": 3}),
        ("answer_a_request_for_review", {"n": 0, "verdict": "approve"}),
        ("look_at_an_application", {"n": 0}),
        ("run_a_command", {"command": "evidence"}),
        ("run_a_command", {"command": "replay"}),
        ("verify_is_clean", {}),
    ],
    "wording that changes after its reasons were shown": [
        ("stop_or_start_the_worker", {}),
        ("amend_the_decider", {"n": 0}),
        ("read_reasons_by_api", {"n": 0}),
        ("edit", {"name": "statement", "days_ahead": 0, "approved": True}),
        ("stop_or_start_the_worker", {}),
        ("open_a_link", {"n": 1}),
        ("a_letter_says_what_was_shown_or_the_change_is_recorded", {}),
        ("run_a_command", {"command": "evidence"}),
        ("verify_is_clean", {}),
    ],
    "a second review that disagrees, and one of the amendment": [
        ("start_or_stop_second_reviews", {}),
        ("review", {"n": 0, "agrees": False}),
        ("start_or_stop_second_reviews", {}),
        ("amend_the_decider", {"n": 1}),
        ("review", {"n": 0, "agrees": True}),
        ("look_at_an_application", {"n": 1}),
        ("each_count_on_home_equals_its_list", {}),
        ("run_a_command", {"command": "evidence"}),
        ("verify_is_clean", {}),
    ],
    "actions on accounts, a conditional offer and credit elsewhere": [
        *(
            ("ingest", {"basis": "debt", "by_email": True, "joint": False, "outcome": outcome})
            for outcome in ("limit_cut", "line_frozen", "rate_raised", "deposit_refused", "counteroffer")
        ),
        ("take_credit_elsewhere", {"order": -1}),
        ("override", {"n": 5, "reason": "income", "approved": True}),
        ("amend_the_decider", {"n": 2}),
        ("overturn", {"n": 5}),
        ("run_a_command", {"command": "replay"}),
    ],
    "an amendment after reasons by hand": [
        ("override", {"n": 0, "reason": "income", "approved": True}),
        ("amend_the_decider", {"n": 0}),
    ],
    "changes to the set-up while a link is unopened": [
        ("edit", {"name": "signatory", "days_ahead": 0, "approved": True}),
        ("retire_or_revive", {"n": 0}),
        ("open_a_link", {"n": 0}),
    ],
}


@pytest.mark.parametrize("name", ORDERS)
def test_every_promise_holds_in_the_orders_that_a_short_run_may_miss(db, name):
    machine = AnyOrder()
    try:
        machine.begin(basis="debt", joint=False)
        for action, arguments in ORDERS[name]:
            getattr(machine, action)(**arguments)
            machine.nothing_approved_is_lost()
            machine.nobody_is_forgotten_or_held_without_cause()
    finally:
        machine.teardown()
