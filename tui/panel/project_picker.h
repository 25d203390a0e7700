/* project_picker.h: switching to another of the projects that the window serves. */
#pragma once

struct panel;

void open_project_picker(struct panel *panel);
