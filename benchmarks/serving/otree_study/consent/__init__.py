from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models, widgets
from settings import STUDY


class C(BaseConstants):
    NAME_IN_URL = "consent"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1
    PARAGRAPHS = tuple(STUDY["consent"])


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


class Player(BasePlayer):
    consent = models.BooleanField(label="I agree to take part.", widget=widgets.CheckboxInput)


class Consent(Page):
    form_model = "player"
    form_fields = ["consent"]


page_sequence = [Consent]
