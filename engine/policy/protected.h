/* protected.h: the names that make the host's programs run code. */
#pragma once

#include "engine/policy/paths.h"

#define SHELL_FILES_ALWAYS ".bashrc .zshrc"
#define SHELL_FILES_AT_HOME                                                                        \
	".bash_profile .zprofile .profile .bash_login .bash_logout .bash_aliases .zshenv .zlogin " \
	".zlogout"
#define TOOL_FILES ".gitmodules .ripgreprc .envrc"
#define EDITOR_DIRECTORIES ".vscode .idea"
#define PROTECTED_FILES                                                                            \
	SHELL_FILES_ALWAYS " " SHELL_FILES_AT_HOME " " TOOL_FILES " .gitconfig .mcp.json"

void paths_add_protected(struct paths *paths);
