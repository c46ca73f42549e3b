from django.contrib.admin.apps import SimpleAdminConfig


class StaffAdminConfig(SimpleAdminConfig):
    """Discovers nothing: the libraries' own pages show TOTP secrets and let staff schedule any function."""

    default_site = "lobsite.admin.site.StaffSite"
