from django.contrib.auth.forms import UsernameField
from django.contrib.auth.models import User

from dashboard.lib.forms import Form, radios
from dashboard.models import Role


class ColleagueForm(Form):
    username = UsernameField(
        label="Their login name",
        max_length=150,
        validators=[User.username_validator],
        help_text="For a name that has no account yet, you get a link to send them.",
    )
    role = radios(
        "Role",
        [
            (Role.CODER, "Coder: codes comments, and sees nothing else"),
            (Role.ANALYST, "Analyst: sees answers, exports and reports, but no recruiter ids"),
            (Role.OWNER, "Owner: does everything, also to the study's photos"),
        ],
    )
