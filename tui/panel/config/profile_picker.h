/* profile_picker.h: switching profiles and the credential preset on and off. */
#pragma once

struct panel;

void open_profile_picker(struct panel *panel);
