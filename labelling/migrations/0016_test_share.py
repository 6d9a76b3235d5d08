from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("labelling", "0015_any_language"),
    ]

    operations = [
        migrations.AddField(
            model_name="collection",
            name="test_share",
            field=models.FloatField(
                help_text="That of the first import, if the release of that time recorded it.",
                null=True,
            ),
        ),
    ]
