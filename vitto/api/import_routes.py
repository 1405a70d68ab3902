"""The route that takes examples and documents that people vouch for."""

from vitto.api.guards import router

for_admins = router("admin")
