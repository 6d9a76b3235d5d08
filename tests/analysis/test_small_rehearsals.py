import pytest

from analysis.stats.inference import FEWEST_PEOPLE
from labelling.fieldwork.simulation import simulate
from tests.builders import make_study


@pytest.mark.parametrize(("people", "said"), [(FEWEST_PEOPLE - 1, True), (FEWEST_PEOPLE, False)])
def test_a_rehearsal_says_when_it_is_too_small_for_a_reports_findings(db, people, said):
    simulated = simulate(make_study(quota=4, judgements=6, opened=False), people)

    assert simulated.made == people
    assert (f"from {FEWEST_PEOPLE} people or more" in " ".join(simulated.summary())) == said
