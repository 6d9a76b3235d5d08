"""The task `tag`: which of these tags apply to this photo?"""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from random import Random
from typing import TYPE_CHECKING, Any

import pydantic
from django.core.exceptions import ValidationError
from django.utils.datastructures import MultiValueDict
from django.utils.translation import get_language
from django.utils.translation import gettext as _

from labelling.design import StudySpec, Text
from labelling.design.coherence import used_twice
from labelling.design.fields import Field, built_in, named_options
from labelling.design.keys import fresh_key
from labelling.design.spec import Mistake, Named
from labelling.design.variables import LIST_MARK, Variable, kept, named
from labelling.photos.ingredients.lines import names_in_recipe
from labelling.taskkinds.base import Contents, SimulatedPerson, TaskKind

if TYPE_CHECKING:
    from labelling.models import Trial

NO_TAG = "none"
"""The answer that no tag applies. It is stored, since an empty cell means that nobody was asked."""
MOST_TAGS = 500
# The template offers this many ingredients: the commonest in this many of the recipes.
INGREDIENTS_OFFERED, RECIPES_READ = 40, 5000
INGREDIENT_QUESTION = "Which of these ingredients do you think are in this dish?"
# A simulated person's chance of ticking a tag that applies, and its spread between people.
NOTICING, NOTICING_SPREAD = 0.7, 0.1
# For each photo: how many tags are made up to apply, and how many are ticked by mistake.
MADE_UP_TAGS, MISTAKEN_TAGS = 2, 0.4


class TagsField(Field):
    """Tick boxes that cannot be left blank: a page that was skipped must not pass for "none"."""

    def __init__(self, block: "Block", spec: StudySpec) -> None:
        wording = block.text.get(str(get_language())) or _("What does this photo show?")
        options = [*named_options(block.tags), (NO_TAG, _("None of these"))]
        super().__init__(built_in(spec, "tags", "multiple", wording, options).question, spec)
        self.alone, self.is_required = NO_TAG, True
        self.messages = _("Please choose an answer."), _("Tick “None of these” only by itself.")

    def clean(self, data: MultiValueDict) -> list[str]:
        ticked: list[str] = super().clean(data)
        blank, both = self.messages
        if not ticked:
            raise ValidationError(blank)
        if NO_TAG in ticked and len(ticked) > 1:
            raise ValidationError(both)
        return ticked


class Block(TaskKind):
    tags: list[Named] = pydantic.Field(default=[], max_length=MOST_TAGS)

    @property
    def tag_keys(self) -> list[str]:
        return [tag.key for tag in self.tags]

    def fit_to(self, spec: StudySpec, contents: Contents) -> None:
        """Where photos have ingredients, asks for those."""
        recipes = islice(filter(None, contents.ingredients), RECIPES_READ)
        counts = Counter(name for recipe in recipes for name in sorted(names_in_recipe(recipe)))
        if not counts:
            return
        self.tags = []
        for name in sorted(dict(counts.most_common(INGREDIENTS_OFFERED))):
            key = fresh_key(name, [NO_TAG, *self.tag_keys], "ingredient")
            self.tags.append(Named(key=key, name=Text({"en": name})))
        self.text = Text({"en": INGREDIENT_QUESTION})
        # The names are known in English only. A study with other blocks keeps its languages, and
        # opening it asks for the translations.
        if len(spec.blocks) == 1:
            spec.languages = ["en"]
        # The ingredient model learns from the training photos, so only the others are a fair test.
        self.photos = "test"

    def mistakes(self, spec: StudySpec) -> Iterator[Mistake]:
        place, keys = f"blocks.{self.key}.tags", self.tag_keys
        if not keys:
            yield place, "Give at least one tag to tick."
        if NO_TAG in keys:
            yield place, f"Every page offers '{NO_TAG}' already. Remove that tag."
        yield from used_twice(place, keys)

    def fields(self, spec: StudySpec) -> list[Field]:
        return [TagsField(self, spec)]

    def needed_texts(self, spec: StudySpec) -> Iterator[tuple[str, Text]]:
        # A tag without any name is shown by its key, which is often a word already.
        for tag in self.tags:
            if tag.name:
                yield f"blocks.{self.key}.tags.{tag.key}.name", tag.name

    def columns(self, spec: StudySpec) -> list[Variable]:
        # All blocks of tags share the one column.
        blocks = [block for block in spec.blocks if isinstance(block, Block)]
        tags = {tag.key: tag for block in blocks for tag in block.tags}
        values = f"{named(tags.values())}; {NO_TAG} = none of these"
        return [kept("tags", f"The tags that they ticked, joined by {LIST_MARK}.", values)]

    def simulated(self, spec: StudySpec, trial: "Trial", person: SimulatedPerson) -> dict[str, Any]:
        recipe = names_in_recipe(trial.photo.ingredients)
        applying = [tag.key for tag in self.tags if tag.title.casefold() in recipe]
        # Otherwise the photo gets made-up tags, the same for every simulated person.
        applying = applying or Random(trial.photo_id).choices(self.tag_keys, k=MADE_UP_TAGS)
        noticing = NOTICING + NOTICING_SPREAD * person.ability
        mistaken = MISTAKEN_TAGS / len(self.tags)
        ticked = [
            key
            for key in self.tag_keys
            if person.random.random() < (noticing if key in applying else mistaken)
        ]
        return {"tags": ticked or [NO_TAG]}
