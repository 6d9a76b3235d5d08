"""The report's side of the task `most_like`."""

import pandas as pd

from analysis.taskkinds.triplets import TripletTwin


class Twin(TripletTwin):
    task, instruction = "most_like", "the one of two that was more like a reference"
    role = "more like the reference"

    @classmethod
    def recognises(cls, table: pd.DataFrame) -> bool:
        return cls.first_is_chosen(table) is False
