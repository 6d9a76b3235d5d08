"""The REST API and its schema."""

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "dashboard.api.authentication.TokenAuthentication",
        # So that someone who is logged in to the dashboard can try calls from the docs page.
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": ["rest_framework.permissions.IsAuthenticated"],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_PARSER_CLASSES": ["rest_framework.parsers.JSONParser"],
    "DEFAULT_PAGINATION_CLASS": "dashboard.api.paging.Pages",
    "DEFAULT_SCHEMA_CLASS": "dashboard.api.schema.Schema",
    "DEFAULT_METADATA_CLASS": None,
    "EXCEPTION_HANDLER": "dashboard.api.errors.explain",
    # Escaped, as a message may quote input that UTF-8 cannot hold, such as half an emoji.
    "UNICODE_JSON": False,
    "URL_FORMAT_OVERRIDE": None,
}

SPECTACULAR_SETTINGS = {
    "TITLE": "blindtaste API",
    "DESCRIPTION": (
        "Studies, their answers and results, collections, predictions and jobs. Make a token in "
        "the dashboard, and send it as `Authorization: Bearer TOKEN`. It has your roles. "
        "Lists come in pages: follow `next` until it is null."
    ),
    "VERSION": "1",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,
    "SCHEMA_PATH_PREFIX": "/api/",
    # Choices stay with their fields, instead of becoming components with invented names.
    "POSTPROCESSING_HOOKS": [],
    "ENUM_GENERATE_CHOICE_DESCRIPTION": False,
}
