from modeltranslation.translator import TranslationOptions, register

from labelling.models import StudyText


@register(StudyText)
class StudyTextOptions(TranslationOptions):
    fields = ("value",)
