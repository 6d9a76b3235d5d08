"""The dashboard's pages below /admin/, each with the right that it takes."""

from django.urls import path

from dashboard.roles import Right
from dashboard.routing import collection_page, job_page, page, study_page
from dashboard.views import (
    account,
    coding,
    collections,
    design,
    jobs,
    pages,
    participants,
    photos,
    recruiting,
    results,
    studies,
    team,
    texts,
)

ENTER, READ, CODE, MANAGE = Right.ENTER, Right.READ, Right.CODE, Right.MANAGE
PERSON = "participants/<slug:mode>/<int:number>/"
ITEM = "design/<slug:section>/<slug:key>/"

general = [
    # The one page besides the login that needs no login: its token stands in for one.
    path("invitation/<uidb64>/<token>/", team.accept_invitation, name="invitation"),
    page("account/", account.account, "account"),
    page("log/", team.server_log, "server_log"),
    page("new-collection/", collections.new, "new_collection"),
    page("new-study/", studies.new, "new_study"),
    page("jobs/", jobs.listing, "jobs"),
    job_page("", jobs.watch, "job"),
    job_page("retry/", jobs.retry, "retry"),
    job_page("discard/", jobs.discard, "discard"),
    job_page("files/<str:name>", jobs.download, "job_file"),
]

of_collections = [
    collection_page("", collections.overview, "collection", READ, "overview"),
    collection_page("add/", collections.add_photos, "add_photos", MANAGE),
    collection_page("photos/", photos.browse, "photos", READ, "photos"),
    collection_page("photos/<int:pk>.jpg", photos.photo, "photo", READ),
    collection_page("photos/mark/", photos.mark, "mark", MANAGE, "photos"),
    collection_page("classifiers/", collections.classifiers, "classifiers", READ, "classifiers"),
    collection_page("train/", collections.train, "train", MANAGE, "classifiers"),
    collection_page("predictions/", collections.predictions, "predictions", MANAGE, "classifiers"),
    collection_page("explore/", collections.explore, "explore", READ, "explore"),
    collection_page("similarity/", collections.similarity, "similarity", MANAGE),
    collection_page("ingredients/", collections.ingredients, "ingredients", MANAGE),
    collection_page("log/", team.collection_log, "collection_log", MANAGE, "log"),
]

of_designs = [
    study_page("design/", design.overview, "design", READ, "design"),
    study_page("study.toml", design.download_file, "study_file", READ),
    study_page("upload/", design.upload_file, "upload_study_file", MANAGE, "design"),
    study_page("settings/", design.edit_settings, "settings", MANAGE, "design"),
    study_page("analysis/", design.edit_analysis, "analysis", MANAGE, "design"),
    study_page("design/<slug:section>/", design.edit_item, "add_item", MANAGE, "design"),
    study_page(ITEM, design.edit_item, "edit_item", MANAGE, "design"),
    study_page(ITEM + "arrange/", design.arrange, "arrange", MANAGE),
    study_page("texts/", texts.edit_texts, "texts", MANAGE, "texts"),
    study_page("preview/", pages.preview, "preview", READ, "preview"),
    study_page("preview/<str:name>/", pages.preview_page, "preview_page", READ),
    study_page("pack/", pages.pack, "pack", READ),
]

of_studies = [
    study_page("", studies.enter, "study", ENTER),
    study_page("check/", studies.check, "check", READ, "check"),
    study_page("open/", studies.open_study, "open", MANAGE),
    study_page("close/", studies.close_study, "close", MANAGE),
    study_page("delete/", studies.delete_draft, "delete_draft", MANAGE),
    study_page("simulate/", studies.simulate, "simulate", MANAGE, "check"),
    study_page("live/", studies.live, "live", READ, "live"),
    study_page("links/", recruiting.link_page, "links", READ, "links"),
    study_page("links/<slug:arm>.png", recruiting.qr_code, "qr", READ),
    study_page("links/<slug:arm>/<slug:recruiter>.xml", recruiting.mturk_question, "mturk", READ),
    study_page("payments/", recruiting.payments, "payments", MANAGE, "payments"),
    study_page("payments.csv", recruiting.payments_file, "payments_file", MANAGE),
    study_page("participants/", participants.listing, "participants", READ, "participants"),
    study_page("participants/find/", participants.find, "find", READ, "participants"),
    study_page(PERSON, participants.participant, "participant", READ, "participants"),
    study_page(PERSON + "exclude/", participants.exclude, "exclude", MANAGE),
    study_page(PERSON + "restore/", participants.restore, "restore", MANAGE),
    study_page(PERSON + "erase/", participants.erase, "erase", MANAGE, "participants"),
    study_page("results/", results.results, "results", READ, "results"),
    study_page("report/", results.report, "report", READ),
    study_page("team/", team.team, "team", MANAGE, "team"),
    study_page("team/<int:pk>/", team.change_role, "role", MANAGE),
    study_page("log/", team.study_log, "study_log", MANAGE, "log"),
]

of_coding = [
    study_page("coding/", coding.overview, "coding", ENTER, "coding"),
    study_page("codes/<int:pk>/", coding.edit_code, "code", MANAGE, "coding"),
    study_page("codes/<int:pk>/merge/", coding.merge_code, "merge_code", MANAGE),
    study_page("codes/<int:pk>/delete/", coding.delete_code, "delete_code", MANAGE),
    study_page("comments/next/", coding.next_comment, "next_comment", CODE),
    study_page("comments/<int:pk>/", coding.comment, "comment", CODE, "coding"),
    study_page("comments/<int:pk>.jpg", coding.comment_photo, "comment_photo", CODE),
    study_page("comments/<int:pk>/resolve/", coding.resolve, "resolve", MANAGE, "coding"),
    study_page("agreement/", coding.agreement, "agreement", READ, "coding"),
]

urlpatterns = [*general, *of_collections, *of_designs, *of_studies, *of_coding]
