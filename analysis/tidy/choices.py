"""A run's choices among photos, straight from the database, for `plan` and `similarity`."""

import pandas as pd

from analysis.tidy.columns import response_columns
from analysis.tidy.responses import response_rows
from analysis.tidy.rows import responses_of
from labelling.design.storage import spec_of
from labelling.models import Participant, Run
from labelling.taskkinds.comparing import Comparison


def choice_rows(run: Run, block: Comparison) -> pd.DataFrame:
    """The block's rows of `responses`, of every trial_type, from the people who count."""
    spec, complete = spec_of(run.study), Participant.Status.COMPLETE
    trials = responses_of(run).filter(block=block.key, participant__status=complete)
    columns = [column.name for column in response_columns(spec)]
    return pd.DataFrame(response_rows(spec, run, trials), columns=columns).dropna(subset="chosen")
