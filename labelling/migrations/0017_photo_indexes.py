from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("labelling", "0016_test_share"),
    ]

    operations = [
        migrations.RemoveIndex(
            model_name="photo",
            name="labelling_p_collect_0704cc_idx",
        ),
        migrations.AddIndex(
            model_name="photo",
            index=models.Index(
                fields=["collection", "split", "photo_class", "withdrawn", "copy_of", "version_of"],
                name="photos_by_class",
            ),
        ),
        migrations.AddIndex(
            model_name="photo",
            index=models.Index(
                condition=models.Q(("version_of__isnull", False)),
                fields=["collection", "version_of"],
                name="made_versions",
            ),
        ),
    ]
