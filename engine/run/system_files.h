/* system_files.h: the system's files, where a command must see others than the host's. */
#pragma once

#include "engine/policy/paths.h"
#include "engine/secrets/authority.h"

#define HOST_NAME_ADDRESS "127.0.1.1" /* of this machine's name, inside */

void system_files_redirect_lookups(struct paths *paths);
void system_files_adopt_ssh(struct paths *paths);
void system_files_steer_wget(struct paths *paths);
/* Adds the authority to the roots that programs trust. */
void system_files_trust(struct paths *paths, const struct tls_authority *authority);
