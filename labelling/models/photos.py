from django.db import models

from labelling.lib import limits


class Collection(models.Model):
    class Frame(models.TextChoices):
        SQUARE = "square"
        KEEP = "keep"

    slug = models.SlugField(unique=True, max_length=100, allow_unicode=True)
    frame = models.CharField(max_length=10, choices=Frame, default=Frame.SQUARE)
    size = models.PositiveIntegerField(help_text="The longer side of every photo, in pixels.")
    lossless = models.BooleanField(default=False, help_text="Photos are stored as PNG, not JPEG.")
    test_share = models.FloatField(
        null=True, help_text="That of the first import, if the release of that time recorded it."
    )
    seed = models.PositiveIntegerField(default=0)
    created_at = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.slug


class PhotoClass(models.Model):
    collection = models.ForeignKey(Collection, models.CASCADE, related_name="classes")
    name = models.CharField(max_length=limits.NAME_LENGTH)
    family = models.TextField(blank=True)
    recipe = models.TextField(blank=True)

    class Meta:
        verbose_name_plural = "photo classes"
        constraints = [models.UniqueConstraint("collection", "name", name="one_class_per_name")]

    def __str__(self) -> str:
        return self.name


class PhotoQuerySet(models.QuerySet["Photo"]):
    def counted(self) -> "PhotoQuerySet":
        """Those that count in training, scores and studies: no copies, none withdrawn."""
        return self.filter(copy_of=None, withdrawn=False)

    def originals(self) -> "PhotoQuerySet":
        """Those that count, without the versions that were made for an experiment."""
        return self.counted().filter(version_of=None)

    def learnt(self) -> "PhotoQuerySet":
        """Those that classifiers learn from."""
        return self.originals().filter(split=Photo.Split.TRAIN)

    def made_versions(self) -> "PhotoQuerySet":
        return self.filter(version_of__isnull=False)

    def dealable(self) -> "PhotoQuerySet":
        return self.counted().filter(split=Photo.Split.TEST)


class Photo(models.Model):
    class Split(models.TextChoices):
        TRAIN = "train"
        TEST = "test"

    collection = models.ForeignKey(Collection, models.CASCADE, related_name="photos")
    name = models.CharField(max_length=limits.NAME_LENGTH, help_text="The path as imported.")
    photo_class = models.ForeignKey(
        PhotoClass, models.CASCADE, null=True, blank=True, related_name="photos"
    )
    split = models.CharField(max_length=5, choices=Split)
    group = models.TextField(blank=True)
    condition = models.TextField(blank=True)
    base = models.TextField(blank=True, help_text="The picture that this is a version of.")
    version_of = models.ForeignKey(
        "self",
        models.CASCADE,
        null=True,
        blank=True,
        related_name="versions",
        help_text="The original, if make_versions made this photo.",
    )
    title = models.TextField(blank=True)
    ingredients = models.TextField(blank=True)
    columns = models.JSONField(
        default=dict, blank=True, help_text="The table's further columns, by lower-case name."
    )
    # The framed photo in the default storage: the pixels that people and classifiers both get.
    file = models.CharField(max_length=200)
    digest = models.CharField(max_length=64, help_text="SHA-256 of the original file.")
    copy_of = models.ForeignKey(
        "self", models.SET_NULL, null=True, blank=True, related_name="copies"
    )
    original_width = models.PositiveIntegerField()
    original_height = models.PositiveIntegerField()
    original_bytes = models.PositiveBigIntegerField()
    original_format = models.CharField(max_length=20)
    original_quality = models.PositiveSmallIntegerField(
        null=True, blank=True, help_text="Estimated, for JPEG only."
    )
    tags = models.JSONField(default=list, blank=True)
    withdrawn = models.BooleanField(default=False)

    objects = PhotoQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint("collection", "name", name="one_photo_per_name")]
        indexes = [
            # With all that decides whether a photo counts, so that counting reads no rows.
            models.Index(
                fields=["collection", "split", "photo_class", "withdrawn", "copy_of", "version_of"],
                name="photos_by_class",
            ),
            models.Index(
                fields=["collection", "version_of"],
                condition=models.Q(version_of__isnull=False),
                name="made_versions",
            ),
        ]

    def __str__(self) -> str:
        return self.name


class Fingerprint(models.Model):
    """The thumbnail by which later imports know a photo again. Apart, to keep photos light."""

    photo = models.OneToOneField(Photo, models.CASCADE, primary_key=True)
    # 32 x 32 grey levels. Release 0.1.0 stored 16 x 16 in colour, which the next import renews.
    pixels = models.BinaryField()
    same_as = models.ForeignKey(
        Photo,
        models.SET_NULL,
        null=True,
        blank=True,
        related_name="+",
        help_text="The first photo with the same picture, whatever its class and condition.",
    )

    def __str__(self) -> str:
        return f"fingerprint {self.pk}"
