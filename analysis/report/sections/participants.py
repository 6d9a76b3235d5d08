"""From started to counted, and who the counted are."""

from collections import Counter
from collections.abc import Iterator

import pandas as pd

from analysis.report import charts
from analysis.report.elements import NOBODY, Element, Figure, NotAsked, Notice, Table, Unavailable
from analysis.report.export_reader import FROM_ROWS, STATUSES, Export
from analysis.report.number_formats import listed, percent, some, spoken
from analysis.stats.frames import stacked
from analysis.stats.means import ALL, with_margin
from labelling.design.spec import QuestionSpec

DECLINED = "No answer"
UNSTATED = "Hidden, or no answer"
"""A public export empties rare answers, so there an empty cell need not have been declined."""
# A questionnaire opens with who someone is, so its first questions are the ones drawn.
DRAWN_QUESTIONS = 2


def flow(export: Export) -> Iterator[Element]:
    if export.folder.is_one_table and len(export.people) == len(export.participants):
        raise NotAsked("A table of answers does not say who started.")
    quotas = {arm.key: arm.quota for arm in export.spec.arms}
    quotas[ALL] = sum(quotas.values())
    rows = [
        {"arm": arm, "started": len(own)}
        | {status: int((own["status"] == status).sum()) for status in [*STATUSES[1:], "complete"]}
        | ({} if export.design_source == FROM_ROWS else {"quota": quotas[arm]})
        for arm, own in with_margin(export.participants, "arm", export.arms)
    ]
    table = pd.DataFrame([*rows[1:], rows[0]]).drop_duplicates("arm")
    shown = table.assign(arm=table["arm"].map(export.names.arm_name)).rename(columns=spoken)
    if len(export.arms) == 1:
        shown = shown.tail(1)
    note = (
        "Only complete participants count. Excluded includes the screened out; surplus finished "
        "after their place or a photo had gone to someone else."
    )
    if erased := export.folder.about.get("withdrawn"):
        note += f" Not shown, as their answers were erased: {some(erased, 'participant')}."
    if left_out := export.folder.about.get("left_out"):
        note += (
            " Not shown, as the public export leaves out people with a rare status: "
            f"{some(left_out, 'participant')}."
        )
    yield Table("participant_flow", "From started to counted, by arm", table, shown, note)


def quality(export: Export) -> Iterator[Element]:
    """Flags, and the reasons for which people were excluded."""
    everyone = export.participants
    flags = {
        name.removeprefix("flag_"): everyone[everyone[name] != ""]
        for name in everyone
        if name.startswith("flag_")
    }
    arms = export.arms if len(export.arms) > 1 else []
    rows = [
        (flag, arm, len(own), *((own["status"] == s).sum() for s in ("complete", "excluded")))
        for flag, flagged in flags.items()
        for arm, own in with_margin(flagged, "arm", arms)
    ]
    table = pd.DataFrame(rows, columns=["flag", "arm", "flagged", "counted", "excluded"])
    if table["flagged"].any():
        raised = table[table["flagged"] > 0]
        shown = raised.assign(
            flag=raised["flag"].map(spoken), arm=raised["arm"].map(export.names.arm_name)
        )
        note = "A flag excludes nobody by itself: a researcher does, or a rule in the study file."
        caption = "Participants with a quality flag"
        yield Table("flags", caption, table, shown.rename(columns=spoken), note, grouped=True)
    elif flags and len(everyone):
        yield "Nobody has a quality flag."
    excluded = everyone[everyone["status"] == "excluded"]
    if "exclusion_reason" in excluded and (excluded["exclusion_reason"] != "").any():
        reasons = excluded["exclusion_reason"].replace("", "None given").value_counts()
        table = reasons.rename_axis("reason").reset_index(name="participants")
        yield Table("exclusions", "Why participants were excluded", table, rows=12)


def background(export: Export) -> Iterator[Element]:
    if export.responses.empty:
        raise Unavailable(NOBODY)
    people, arms = export.people, export.answering_arms
    questions = [question for question in export.spec.questions if question.type != "text"]
    if missing := [question.key for question in questions if question.key not in people]:
        yield Notice(f"Questions that the export lacks: {listed(missing, 20)}.")
    questions = [question for question in questions if question.key in people]
    if not questions:
        raise NotAsked("There are no questionnaire answers to describe the participants by.")
    empty = UNSTATED if export.folder.about.get("public") else DECLINED
    counts = {question.key: _counts(question, people, arms, empty) for question in questions}
    drawable = [q.key for q in questions if len(counts[q.key]) <= len(charts.PALETTE)]
    if drawn := {key: counts[key] for key in drawable[:DRAWN_QUESTIONS]}:
        yield _figure(export, drawn)
    wide = stacked({key: own.reset_index() for key, own in counts.items()}, "question")
    table = wide.melt(["question", "answer"], var_name="arm", value_name="count")
    shown = wide.assign(question=wide["question"].map(export.names.question_name))
    shown.columns = ["Question", "Answer", *map(export.names.arm_name, arms)]
    caption = "Answers to every question, by arm"
    yield Table("questionnaire", caption, table, shown, rows=0, grouped=True)


def _counts(
    question: QuestionSpec, people: pd.DataFrame, arms: list[str], empty: str
) -> pd.DataFrame:
    """A row per answer that was given, in the question's order, and a column per arm."""
    given = people[question.key].astype(object)
    given = given.str.split("|").explode() if question.type == "multiple" else given
    names = {
        value: choice.label.english or str(value)
        for value, choice in zip(question.values, question.choices, strict=True)
    }
    for value in sorted(set(given.dropna()) - set(names)):
        names[value] = f"{value:g}" if isinstance(value, float) else str(value)
    answers = given.map(names).astype(object).fillna(empty).to_numpy()
    tally, present = Counter(zip(answers, people["arm"][given.index], strict=True)), set(answers)
    order = [name for name in dict.fromkeys([*names.values(), empty]) if name in present]
    rows = [[tally[name, arm] for arm in arms] for name in order]
    return pd.DataFrame(rows, pd.Index(order, name="answer"), arms)


def _figure(export: Export, counts: dict[str, pd.DataFrame]) -> Figure:
    arms = [export.names.arm_name(arm) for arm in export.answering_arms]
    ordered = {question.key for question in export.spec.questions if question.type == "scale"}
    panels = []
    for key, own in counts.items():
        answered = len(own.index.drop([DECLINED, UNSTATED], errors="ignore"))
        colours = charts.shades(answered) if key in ordered else charts.PALETTE[:answered]
        title = f"Participants by {spoken(key).lower()}"
        series = {str(answer): row for answer, row in own.iterrows()}
        panels.append(charts.bars(arms, series, title, stacked=True, colours=[*colours, "#b9bec6"]))
    totals = {key: own.sum(axis=1).drop(UNSTATED, errors="ignore") for key, own in counts.items()}
    commonest = [
        f"on {spoken(key).lower()} was “{own.idxmax()}” ({percent(own.max() / len(export.people))})"
        for key, own in totals.items()
        if len(own)
    ]
    sentence = f"Among {some(len(export.people), 'participant')}, "
    sentence += f"the commonest answer {listed(commonest)}." if commonest else "no answer is shown."
    if any(UNSTATED in own.index for own in counts.values()):
        sentence += " The public export hides some answers, so the true shares may be higher."
    return Figure(
        "participants",
        f"Participants by arm, {listed(spoken(key).lower() for key in counts)}",
        sentence,
        charts.one_above_another(*panels),
    )
