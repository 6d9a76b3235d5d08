from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models, widgets
from settings import STUDY


class C(BaseConstants):
    NAME_IN_URL = "photos"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = STUDY["trials"]


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    photo = models.StringField()
    label = models.StringField(choices=STUDY["classes"], widget=widgets.RadioSelect)
    confidence = models.IntegerField(choices=[1, 2, 3, 4, 5], widget=widgets.RadioSelectHorizontal)
    comment = models.LongStringField(blank=True)
    for _key, _name in STUDY["factors"]:
        locals()[f"factor_{_key}"] = models.BooleanField(
            label=_name, blank=True, widget=widgets.CheckboxInput
        )
    del _key, _name


def creating_session(subsession):
    """oTree's way: photos are dealt before anyone comes, and so outside the timed part."""
    for number, player in enumerate(subsession.get_players()):
        turn = number * C.NUM_ROUNDS + subsession.round_number
        player.photo = STUDY["photos"][turn % len(STUDY["photos"])]


class Trial(Page):
    form_model = "player"
    form_fields = [
        "label",
        "confidence",
        *(f"factor_{key}" for key, _ in STUDY["factors"]),
        "comment",
    ]


page_sequence = [Trial]
