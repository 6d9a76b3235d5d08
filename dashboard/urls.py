"""The dashboard's pages below /admin/, each with the right that it takes."""

from django.urls import path

from dashboard.access import account_views, team_views
from dashboard.access.roles import Right
from dashboard.access.routing import collection_page, job_page, page, study_page
from dashboard.design import design_views, plan_views, preview_views, sheet_views, text_views
from dashboard.fieldwork import participant_views, recruiting_views, study_views
from dashboard.photos import collection_views, import_views, mend_views, photo_views, version_views
from dashboard.results import coding_views, job_views, label_views, rater_views, result_views

ENTER, READ, CODE, MANAGE = Right.ENTER, Right.READ, Right.CODE, Right.MANAGE
PERSON = "participants/<slug:mode>/<int:number>/"
ITEM = "design/<str:section>/<slug:key>/"

general = [
    # The one page besides the login that needs no login: its token stands in for one.
    path("invitation/<uidb64>/<token>/", team_views.accept_invitation, name="invitation"),
    page("account/", account_views.account, "account"),
    page("log/", team_views.server_log, "server_log"),
    page("new-collection/", collection_views.new, "new_collection"),
    page("new-study/", study_views.new, "new_study"),
    page("jobs/", job_views.listing, "jobs"),
    job_page("", job_views.watch, "job"),
    job_page("retry/", job_views.retry, "retry"),
    job_page("read-again/", import_views.read_again, "read_again"),
    job_page("import/", import_views.confirm_import, "confirm_import"),
    job_page("discard/", job_views.discard, "discard"),
    job_page("files/<str:name>", coding_views.download_blind, "job_file"),
]

of_collections = [
    collection_page("", collection_views.overview, "collection", READ, "overview"),
    collection_page("add/", collection_views.add_photos, "add_photos", MANAGE),
    collection_page("photos/", photo_views.browse, "photos", READ, "photos"),
    collection_page("photos/<int:pk>.jpg", photo_views.photo, "photo", READ),
    collection_page("photos/mark/", photo_views.mark, "mark", MANAGE, "photos"),
    collection_page(
        "classifiers/", collection_views.classifiers, "classifiers", READ, "classifiers"
    ),
    collection_page("train/", collection_views.train, "train", MANAGE, "classifiers"),
    collection_page(
        "predictions/", collection_views.predictions, "predictions", MANAGE, "classifiers"
    ),
    collection_page(
        "classifiers/delete/",
        mend_views.delete_classifier,
        "delete_classifier",
        MANAGE,
        "classifiers",
    ),
    collection_page("versions/", version_views.versions, "versions", MANAGE, "versions"),
    collection_page("versions/remove/", version_views.remove, "remove_versions", MANAGE),
    collection_page("corrections/", mend_views.overview, "corrections", MANAGE, "corrections"),
    collection_page("photos.xlsx", mend_views.photo_table, "photo_table", READ),
    collection_page(
        "rename-class/", mend_views.rename_class, "rename_class", MANAGE, "corrections"
    ),
    collection_page("undo/", mend_views.undo, "undo", MANAGE, "corrections"),
    collection_page("rename/", mend_views.rename_collection, "rename_collection", MANAGE),
    collection_page(
        "delete/", mend_views.delete_collection, "delete_collection", MANAGE, "corrections"
    ),
    collection_page("explore/", collection_views.explore, "explore", READ, "explore"),
    collection_page("similarity/", collection_views.similarity, "similarity", MANAGE),
    collection_page("ingredients/", collection_views.ingredients, "ingredients", MANAGE),
    collection_page("log/", team_views.collection_log, "collection_log", MANAGE, "log"),
]

of_designs = [
    study_page("design/", design_views.overview, "design", READ, "design"),
    study_page("study.toml", design_views.download_file, "study_file", READ),
    study_page("upload/", design_views.upload_file, "upload_study_file", MANAGE, "design"),
    study_page("settings/", design_views.edit_settings, "settings", MANAGE, "design"),
    study_page("analysis/", design_views.edit_analysis, "analysis", MANAGE, "design"),
    study_page("design/<str:section>/", design_views.edit_item, "add_item", MANAGE, "design"),
    study_page(ITEM, design_views.edit_item, "edit_item", MANAGE, "design"),
    study_page(ITEM + "arrange/", design_views.arrange, "arrange", MANAGE, "design"),
    study_page("texts/", text_views.edit_texts, "texts", MANAGE, "texts"),
    study_page("texts/language/", sheet_views.choose_language, "choose_language", MANAGE),
    study_page("texts.xlsx", sheet_views.download_sheet, "texts_sheet", MANAGE),
    study_page("texts/upload/", sheet_views.upload_sheet, "upload_texts", MANAGE, "texts"),
    study_page("preview/", preview_views.preview, "preview", READ, "preview"),
    study_page("preview/<str:name>/", preview_views.preview_page, "preview_page", READ),
    study_page("pack/", preview_views.pack, "pack", READ),
]

of_studies = [
    study_page("", study_views.enter, "study", ENTER),
    study_page("check/", study_views.check, "check", READ, "check"),
    study_page("open/", study_views.open_study, "open", MANAGE),
    study_page("close/", study_views.close_study, "close", MANAGE),
    study_page("delete/", study_views.delete_draft, "delete_draft", MANAGE),
    study_page("plan/", plan_views.plan, "plan", READ, "check"),
    study_page("simulate/", study_views.simulate, "simulate", MANAGE, "check"),
    study_page("live/", study_views.live, "live", READ, "live"),
    study_page("links/", recruiting_views.link_page, "links", READ, "links"),
    study_page("links/<slug:arm>.png", recruiting_views.qr_code, "qr", READ),
    study_page(
        "links/<slug:arm>/<slug:recruiter>.xml", recruiting_views.mturk_question, "mturk", READ
    ),
    study_page("payments/", recruiting_views.payments, "payments", MANAGE, "payments"),
    study_page("payments.csv", recruiting_views.payments_file, "payments_file", MANAGE),
    study_page("participants/", participant_views.listing, "participants", READ, "participants"),
    study_page("participants/find/", participant_views.find, "find", READ, "participants"),
    study_page(PERSON, participant_views.participant, "participant", READ, "participants"),
    study_page(PERSON + "exclude/", participant_views.exclude, "exclude", MANAGE),
    study_page(PERSON + "restore/", participant_views.restore, "restore", MANAGE),
    study_page(PERSON + "erase/", participant_views.erase, "erase", MANAGE, "participants"),
    study_page("labels/", label_views.review, "labels", READ, "labels"),
    study_page("labels/consensus/", label_views.work_out, "consensus", READ),
    study_page("labels/adopt/", label_views.adopt, "adopt", MANAGE),
    study_page("labels/decide/", label_views.decide, "decide", MANAGE),
    study_page("labels/undo/", label_views.undo, "undo_adoption", MANAGE),
    study_page("models/", rater_views.overview, "models", READ, "models"),
    study_page("models/ask/", rater_views.ask, "ask_model", MANAGE, "models"),
    study_page("models/forget/", rater_views.forget, "forget_model", MANAGE, "models"),
    study_page("results/", result_views.results, "results", READ, "results"),
    study_page("report/", result_views.report, "report", READ),
    study_page("team/", team_views.team, "team", MANAGE, "team"),
    study_page("team/<int:pk>/", team_views.change_role, "role", MANAGE),
    study_page("log/", team_views.study_log, "study_log", MANAGE, "log"),
]

of_coding = [
    study_page("coding/", coding_views.overview, "coding", ENTER, "coding"),
    study_page("codes/<int:pk>/", coding_views.edit_code, "code", MANAGE, "coding"),
    study_page("codes/<int:pk>/merge/", coding_views.merge_code, "merge_code", MANAGE),
    study_page("codes/<int:pk>/delete/", coding_views.delete_code, "delete_code", MANAGE),
    study_page("comments/next/", coding_views.next_comment, "next_comment", CODE),
    study_page("comments/<int:pk>/", coding_views.comment, "comment", CODE, "coding"),
    study_page("comments/<int:pk>.jpg", coding_views.comment_photo, "comment_photo", CODE),
    study_page("comments/<int:pk>/resolve/", coding_views.resolve, "resolve", MANAGE, "coding"),
    study_page("agreement/", coding_views.agreement, "agreement", READ, "coding"),
]

urlpatterns = [*general, *of_collections, *of_designs, *of_studies, *of_coding]
