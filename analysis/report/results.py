"""A classify block's results that several sections draw on, each computed once."""

from functools import cached_property

import pandas as pd

from analysis.report import regression_fits
from analysis.report.classified import CONFIDENCE_SCALE, Classified
from analysis.report.elements import NOBODY, NotAsked, Unavailable
from analysis.report.names import Names
from analysis.report.number_formats import spoken
from analysis.stats import agreement, culture, factors, groups, machines, means
from analysis.stats.frames import stacked
from analysis.stats.inference import FEWEST_IN_GROUP, FEWEST_PEOPLE, holm_beside
from analysis.stats.means import ALL
from analysis.vision.cores import single_threaded_blas


class Results(Names):
    def __init__(self, classified: Classified) -> None:
        super().__init__(classified.spec)
        self.classified, self.export = classified, classified.export
        self.classes = self.export.classes
        self.chance = 1 / max(len(self.classes), 1)

    @property
    def answers(self) -> pd.DataFrame:
        self.require_answers()
        return self.classified.answers

    def require_answers(self) -> None:
        if self.classified.answers.empty:
            raise Unavailable(NOBODY)

    @cached_property
    def arms(self) -> list[str]:
        """Those that have answers."""
        return [arm for arm in self.export.arms if (self.answers["arm"] == arm).any()]

    @cached_property
    def people_by_arm(self) -> pd.Series:
        """How many gave answers, in each arm and in `all`."""
        return self.accuracy.loc[self.accuracy["true_class"] == ALL].set_index("arm")[
            "participants"
        ]

    @property
    def enough_people(self) -> bool:
        """Whether a test on everyone may be reported as a finding."""
        return bool(self.people_by_arm[ALL] >= FEWEST_PEOPLE)

    def enough_in(self, arms: pd.Series) -> pd.Series:
        """Likewise for a test of each of these arms."""
        return (arms.map(self.people_by_arm) >= FEWEST_IN_GROUP) & self.enough_people

    @property
    def enough_in_every_arm(self) -> bool:
        return bool(self.enough_in(pd.Series(self.arms)).all())

    @cached_property
    def shares_photos(self) -> bool:
        return bool(self.classified.answers["image"].duplicated().any())

    @property
    def reference(self) -> str:
        self.require_answers()
        if self.classified.reference is None:
            raise NotAsked(
                "No classifier has labelled the photos that people judged. Train the collection or "
                "import predictions, then make the report again."
            )
        return self.classified.reference

    @cached_property
    def machine_labels(self) -> dict[str, pd.Series]:
        return machines.machine_labels(self.answers, self.classified.predictions)

    @cached_property
    def accuracy(self) -> pd.DataFrame:
        return means.mean_table(self.answers, "correct", self._arm_rows, self.classes, "accuracy")

    @cached_property
    def confidence(self) -> pd.DataFrame:
        if self.answers["confidence"].isna().all():
            raise NotAsked("The export has no confidence ratings.")
        return means.mean_table(
            self.answers, "confidence", self._arm_rows, self.classes, limits=CONFIDENCE_SCALE
        )

    @property
    def _arm_rows(self) -> list[str]:
        return [arm for arm in self.export.arms if arm != ALL]

    @cached_property
    def person_accuracy(self) -> pd.DataFrame:
        table = means.person_means(self.answers, "correct", self.classes)
        return table.set_axis(table.index.astype(str))

    @cached_property
    def confusion(self) -> pd.DataFrame:
        truth = self.answers[["true_class"]]
        tables = {
            rater: agreement.confusion(truth.assign(label=labels), self.classes)
            for rater, labels in ({"human": self.answers["label"]} | self.machine_labels).items()
        }
        return stacked(tables, "rater")

    @cached_property
    def human_vs_machine(self) -> pd.DataFrame:
        """The reference classifier first, then the most accurate.

        A reference that was chosen beforehand has a test that is not corrected for the others.
        """
        table = machines.human_vs_machine(self.answers, self.machine_labels)
        is_reference = table["classifier"] == self.reference
        planned = is_reference & self.classified.reference_is_planned
        table["robust_p_holm"] = holm_beside(planned, table["robust_p"])
        others = table[~is_reference].sort_values(
            "machine_accuracy", ascending=False, kind="stable"
        )
        return pd.concat([table[is_reference], others])

    @cached_property
    def against_chance(self) -> pd.DataFrame:
        arms = self.arms if len(self.arms) > 1 else []
        return culture.against_chance(self.answers, arms, self.classes)

    @cached_property
    def home_advantage(self) -> pd.DataFrame:
        return culture.home_advantage(self.answers, self.classified.homes, self.classes)

    @cached_property
    def factor_combinations(self) -> pd.DataFrame:
        self.require_answers()
        if not self.classified.factors:
            raise NotAsked("The export has no factors.")
        return factors.factor_combinations(self.answers, self.classified.factors)

    @cached_property
    def families(self) -> list[regression_fits.Family]:
        self.require_answers()
        # The matrices are narrow, so further BLAS threads would only spin.
        with single_threaded_blas():
            families = regression_fits.fit_models(self.classified)
        if families:
            return families
        raise NotAsked("There is nothing to model: no factors, classifier or model of its own.")

    @cached_property
    def coefficients(self) -> pd.DataFrame:
        return stacked({name: fit.coefficients for name, fit in self._fits.items()}, "model")

    @cached_property
    def model_fit(self) -> pd.DataFrame:
        return pd.DataFrame([{"model": name} | fit.fit for name, fit in self._fits.items()])

    @property
    def _fits(self) -> dict[str, regression_fits.Regression]:
        fits = {
            family.name(variant): fit
            for family in self.families
            for variant, fit in family.fits.items()
        }
        if not fits:
            raise Unavailable("None of the study's models could be fitted.")
        return fits

    @cached_property
    def group_comparisons(self) -> pd.DataFrame:
        accuracy, splits = self.person_accuracy, regression_fits.splits(self.export)
        if not self.spec.analysis.cuts:
            raise NotAsked("No question has a cut point under [analysis.cuts] in a study file.")
        if splits.columns.empty:
            raise Unavailable("The export has no answers to the questions that have a cut point.")
        return groups.group_comparisons(accuracy, splits)

    def term_name(self, term: str) -> str:
        if term.startswith("arm="):
            return f"Arm: {self.arm_name(term.removeprefix('arm='))}"
        if term.endswith(regression_fits.OTHERS):
            question_key = term.removesuffix(regression_fits.OTHERS)
            hidden = "hidden, " if self.export.folder.about.get("public") else ""
            return f"{self.question_name(question_key)}: another answer, {hidden}or none"
        own = {"home": "Home class", "machine_correct": "Classifier is right"}
        for question in self.spec.questions + self.spec.photo_questions:
            name = self.question_name(question.key)
            for key, choice in regression_fits.question_terms(question).items():
                own[key] = f"{name}: {choice}" if choice else name
        return (own | self._titles["factors"]).get(term) or spoken(term)
