from otree.api import BaseConstants, BaseGroup, BasePlayer, BaseSubsession, Page, models, widgets
from settings import STUDY


class C(BaseConstants):
    NAME_IN_URL = "questions"
    PLAYERS_PER_GROUP = None
    NUM_ROUNDS = 1


class Subsession(BaseSubsession):
    pass


class Group(BaseGroup):
    pass


def column(question):
    if not question["choices"]:
        return models.LongStringField(label=question["text"], blank=True)
    widget = {} if question["type"] == "country" else {"widget": widgets.RadioSelect}
    return models.StringField(label=question["text"], choices=question["choices"], **widget)


class Player(BasePlayer):
    locals().update({question["key"]: column(question) for question in STUDY["questions"]})


class Questions(Page):
    form_model = "player"
    form_fields = [question["key"] for question in STUDY["questions"]]


class End(Page):
    pass


page_sequence = [Questions, End]
