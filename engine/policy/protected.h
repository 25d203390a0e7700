/* protected.h: the names that make the host's programs run code. Git's are worked out instead. */
#pragma once

#include "engine/policy/paths.h"

#define SHELL_FILES_ALWAYS ".bashrc .zshrc"
#define SHELL_FILES_AT_HOME                                                                        \
	".bash_profile .zprofile .profile .bash_login .bash_logout .bash_aliases .zshenv .zlogin " \
	".zlogout"
#define TOOL_FILES ".gitmodules .ripgreprc .envrc"
#define EDITOR_DIRECTORIES ".vscode .idea"
#define OTHER_AGENTS ".codex .gemini .opencode .cursor opencode.json opencode.jsonc"
#define PROTECTED_FILES                                                                            \
	SHELL_FILES_ALWAYS " " SHELL_FILES_AT_HOME " " TOOL_FILES " .gitconfig .mcp.json"

/* Below the home directory: what logins, desktops and everyday programs run or obey. */
#define HOME_DIRECTORIES                                                                           \
	".ssh .gnupg .config/git .config/husky .config/systemd .config/autostart "                 \
	".config/environment.d .config/fish .config/nvim .config/direnv .config/opencode "         \
	".local/bin .local/share/applications .local/share/systemd .bashrc.d .vim bin"
#define HOME_FILES                                                                                 \
	".npmrc .vimrc .tmux.conf .xprofile .xsession .xsessionrc .xinitrc .pam_environment "      \
	".huskyrc"

/* False if git could not say what it would run; the rest is protected even then. */
bool paths_add_protected(struct paths *paths, struct error *err);
