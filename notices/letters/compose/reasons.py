"""The specific reasons for a decision, or the right to ask for them (12 CFR 1002.9(a)(2))."""

from collections.abc import Iterator

from notices.core.errors import Hold
from notices.core.holds import HoldCause
from notices.letters.compose.frame import contact
from notices.letters.compose.texts import LetterTexts
from notices.letters.facts import Facts, WordedReason
from notices.letters.kinds import Reasons
from notices.letters.letter import Block, Item, Items, Labelled, Paragraph, Section

SOMEONE_ELSE = {"other_applicant", "guarantor"}


def reasons(facts: Facts, words: LetterTexts) -> Section:
    # India's rule has no reasons on request, and the answer to a request cannot defer them again.
    if facts.reasons_on_request and facts.regime == "us" and facts.kind.rules.reasons is Reasons.BY_POLICY:
        heading = words.say("heading_right_to_reasons")
        return Section(key="right_to_reasons", heading=heading, blocks=_right_to_reasons(facts, words))
    if not facts.reasons or not all(reason.statement.strip() for reason in facts.reasons):
        raise Hold(
            HoldCause.NO_REASONS, "Give the specific principal reasons for the decision, each with wording."
        )
    several = len(facts.reasons) > 1
    explanation, marks = _whose(facts, words)
    items = tuple(_item(reason, marks, facts, words) for reason in facts.reasons)
    blocks: list[Block] = [*explanation, Items(items=items, numbered=several)]
    if notes := [words.say(id) for id in _notes(facts, words) if id]:
        blocks.append(Paragraph(text=" ".join(notes)))
    heading = words.say("heading_reasons" if several else "heading_reason")
    more = words.confirmed_or("heading_reason_details", "") if any(item.details for item in items) else ""
    return Section(
        key="reasons", heading=heading, blocks=tuple(blocks), details_heading=more and words.say(more)
    )


def _notes(facts: Facts, words: LetterTexts) -> Iterator[str]:
    """The texts under the list, which say how to read its values and its advice."""
    if any(reason.is_any_value and _fact(reason, facts, words) for reason in facts.reasons):
        yield words.confirmed_or("scored_together", "")
    if advised := [reason for reason in facts.reasons if _advice(reason, facts)]:
        targets = sum(reason.has_target for reason in advised)
        enough = "each_target_alone" if targets > 1 else "target_alone"
        yield words.confirmed_or(enough, "no_promise") if targets else "no_promise"


def _whose(facts: Facts, words: LetterTexts) -> tuple[list[Block], dict[str, str]]:
    """Says once that reasons are about someone else. Also gives the text that marks each person's reasons."""
    people: set[str] = {reason.about for reason in facts.reasons}
    others = people & SOMEONE_ELSE
    if not others:
        return [], {}
    if len(people) == 1:
        explanation, marks = f"all_about_{facts.reasons[0].about}", {}
    else:
        explanation, marks = "some_about_someone_else", {person: f"marked_{person}" for person in others}
    if all(words.confirmed_or(id, "") for id in (explanation, *marks.values())):
        return [words.paragraph(explanation)], marks
    return [], {person: f"about_{person}" for person in others}


def _item(reason: WordedReason, marks: dict[str, str], facts: Facts, words: LetterTexts) -> Item:
    if reason.about in SOMEONE_ELSE:
        mark = marks.get(reason.about)
        return Item(text=words.say(mark, statement=reason.statement) if mark else reason.statement)
    education = reason.education if facts.variant in ("education", "both") else ""
    details = words.rows(label_education=education, label_action=_advice(reason, facts))
    return Item(text=reason.statement, details=(*_fact(reason, facts, words), *details))


def _fact(reason: WordedReason, facts: Facts, words: LetterTexts) -> tuple[Labelled, ...]:
    sentence = f"fact_from_{reason.fact_source}"
    # The letter must not speak of a report that it does not disclose.
    lacks_report = reason.fact_source == "report" and facts.regime == "us" and not facts.reports
    if not reason.fact or lacks_report or not words.confirmed_or(sentence, ""):
        return ()
    values = reason.fact
    for label, value in reason.further_facts if words.confirmed_or("further_fact", "") else ():
        values = words.say("further_fact", facts=values, label=label, fact=value)
    text = words.say(sentence, fact=values)
    if reason.better_if and (better := words.confirmed_or(f"better_if_{reason.better_if}", "")):
        text += f" {words.say(better)}"
    return (Labelled(label=reason.fact_label, text=text),)


def _advice(reason: WordedReason, facts: Facts) -> str:
    return reason.action if facts.variant in ("action", "both") and reason.about not in SOMEONE_ELSE else ""


def _right_to_reasons(facts: Facts, words: LetterTexts) -> tuple[Block, ...]:
    creditor = facts.letterhead
    if not creditor.phone.strip():
        raise Hold(
            HoldCause.MISSING_TERMS, "Enter the creditor's telephone number, for requests for reasons."
        )
    # Forms C-5 and C-8 speak of a denied application, which is untrue of any other action.
    match facts.credit, facts.kind:
        case "small_business", "denial":
            return words.paragraphs("right_to_reasons_small_business", contact=contact(facts))
        case "large_business", _:
            id = "right_to_reasons_large_business"
        case "consumer", "denial":
            id = "right_to_reasons"
        case _:
            id = "right_to_reasons_other"
    office = words.fields(
        label_name=creditor.name, label_address=", ".join(creditor.address), label_phone=creditor.phone
    )
    return (words.paragraph(id), *office)
