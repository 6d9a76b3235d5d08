"""The report's side of the task `odd_one_out`."""

import pandas as pd

from analysis.taskkinds.triplets import TripletTwin


class Twin(TripletTwin):
    task, instruction = "odd_one_out", "the one that was least like the other two"
    role = "the odd one out"

    @classmethod
    def recognises(cls, table: pd.DataFrame) -> bool:
        first = cls.first_is_chosen(table)
        if first is None:
            return False
        # Some tables of this task always put the odd one last. They fit most_like as well.
        return first or bool(table["chosen"].eq(table["image_3"]).all())
