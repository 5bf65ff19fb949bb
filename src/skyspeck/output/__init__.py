"""Result files: tables, GIS layers, drawings and the report page."""
