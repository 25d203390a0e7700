cordon(1)

# NAME

cordon - run commands in a sandbox, and steer it from a terminal panel

# SYNOPSIS

*cordon* [_option_...]++
*cordon run* [_option_...] [*--*] _program_ [_argument_...]++
*cordon* _subcommand_ [_option_...] [_operand_...]

# DESCRIPTION

Cordon runs a command that you do not fully trust inside a boundary that the
Linux kernel enforces. By default the command can read what you can read, can
write only to the working directory, git's directory, and a temporary directory
and package caches of the project's own, and reaches the network only through
Cordon's proxy. Files that git, an editor or an agent would run later, such as
_.git/hooks_, stay read-only.

A connection to a host that is not listed waits while Cordon asks: in the
project's panel if one is open, else on the command's terminal. With neither, it
is refused.

A *session* is an open panel or *cordon serve*: it takes a project's prompts and
remembers the answers. A *call* is a line of shell text from a coding agent.

The policy comes from Claude Code's settings files; see *cordon-settings*(5).
Cordon writes nothing to a command's standard output. Its own lines go to
standard error and start with "cordon: ".

# SUBCOMMANDS

*cordon* [*--all*]
	Open the panel: the settings and where each comes from, the running
	commands and their connections, the prompts, a sandboxed shell, each
	path's verdict, and the changes that wait for review. *1* to *8* choose a
	tab, *?* lists the keys, *u* undoes, *q* quits.

	It also serves its repository's other worktrees, and with *--all* every
	project that has no session of its own. *P* switches between them.

*cordon run* [*--*] _program_ [_argument_...], *cordon run -c* _line_
	Run it in the sandbox, always: _sandbox.enabled_, exclusions and Bash rules
	do not apply. If no sandbox can be built, nothing runs. Cordon's options
	end at _program_.

*cordon shell*
	Run your shell in the sandbox.

*cordon agent* *claude*|*codex*|*gemini*|*opencode* [_argument_...]
	Run that agent in the sandbox, its file tools and MCP servers included. It
	can reach its model, and the usual credentials are hidden. What it saves
	stays with this project, but for its log-in, and the agent never loads it
	outside Cordon. The options are those of *run*, and end at the name.

*cordon gate -c* _line_
	Take an agent's call. The permission mode, the Bash rules and the
	exclusions decide whether it runs, is asked about or is refused, and
	whether it runs inside the sandbox.

*cordon check* *read*|*write*|*socket* _path_, *host* _host_[:_port_], *request* _method_ _url_, *command* _line_
	Say what would happen, and which entry in which file decides. Runs nothing.

*cordon config*
	Show the resolved settings, each with its origin.

*cordon config* *set*|*unset*|*add*|*remove* _key_ [_value_]
	Edit one settings file, leaving its other bytes as they are. _key_ is
	dotted, as in _sandbox.network.allowedDomains_.

*cordon config* *keys*|*profiles*|*schema*
	List every key, or every profile with what it grants, or print the JSON
	schema of a settings file.

*cordon doctor*
	Probe the kernel, warn about the settings, and try a real sandbox.

*cordon learn* [*--*] _program_ [_argument_...]
	Run it, traced and still confined, then propose the narrowest settings that
	cover what was refused.

*cordon changes*
	List what waits for your review, with the risky changes first: those that
	the host may run or obey. It lists staged writes, held git keys, files that
	a checkout could not update, and quarantined paths.

*cordon changes diff* [_path_...]
	Show it as a unified diff, through *PAGER* on a terminal.

*cordon changes apply* [*--all*] [*--force*] [_path_...]
	Make the named changes real. With no path, apply the staged changes that
	are neither risky nor in conflict. Any other change must be named: a git
	key by its name. Exits 1 if a named change is left or, with no path, if
	anything still waits.

*cordon changes discard* [_path_...]
	Drop the named changes, or all that are listed. A quarantined path is
	deleted.

*cordon changes undo* [*--force*]
	Take back the last apply. Its changes then wait again.

*cordon log*
	Show this project's past decisions and refusals.

*cordon serve*
	Be a session for a program: JSON-RPC 2.0, one message a line, on standard
	input and output. The methods are _run_, _cancel_, _check_ and _config_.

*cordon hook* *--install*|*--uninstall* [*--agent* _agent_] [*--scope* _where_]
	Send an agent's shell commands through the gate and the sandbox, or undo
	that. *cordon doctor* then tries a call as the agent would send it.

*cordon hook* [*--agent* _agent_]
	Be the hook: read a call on standard input, and answer on standard output.
	Input in an unknown shape blocks the call.

*cordon trust*
	List and accept the entries with which this repository's settings widen the
	sandbox. Until then they do not count.

*cordon srt* [*-d*] [*-s* _file_] [*--control-fd* _n_] (*-c* _string_ | _program_...)
	Take the command line and the settings file of *srt*, the sandbox runtime.
	The file is _~/.srt-settings.json_ unless *-s* (*--settings*) names another;
	*-d* (*--debug*) says more; each line on descriptor _n_ replaces the network
	lists. *-V* prints the version.

*cordon-prefix* [*-c*] _line_
	Run one word of shell text in the sandbox. This is the program to name in
	*CLAUDE_CODE_SHELL_PREFIX*, or as opencode's *SHELL*, to confine all that
	they start, with no rules.

# OPTIONS

Options go after the subcommand.

## For all but srt

*--settings* _file_|_json_
	More settings, which only managed ones beat.

*--setting-sources* _list_
	Load only these of _user_, _project_ and _local_, separated by commas.

*--profile* _profile_
	Add a named set of settings, such as _ssh-agent_ or _gpg-agent_. It may be
	repeated. See *cordon-settings*(5).

*--add-dir* _directory_
	One more working directory, which is writable.

*--permission-mode* _mode_
	One of _default_, _acceptEdits_, _plan_, _auto_, _dontAsk_ and
	_bypassPermissions_.

*--dangerously-skip-permissions*
	Use the _bypassPermissions_ mode.

*--allow-dangerously-skip-permissions*
	Make that mode available without entering it.

*--trust*
	Accept what the repository's settings widen, this once.

*--env-file* _file_
	Read a chat bot's _.env_ file. With no session open, the calls that it leaves
	out of the sandbox then run unasked, as in the bot.

*-C* _directory_
	Change to it first.

*--project* _directory_
	Take the policy from there. The command still starts in the current
	directory.

*-h*, *--help*, *--version*
	Print the subcommand's usage, or the version.

## For run, shell, agent, learn and gate

*-c* _line_
	Run _line_ with bash or zsh. Not for *agent*.

*--allow-host* _host_
	Allow _host_, \*._host_ or _host_:_port_ for this run.

*--publish* _port_[:_inner_], *--publish auto*
	Let the host's loopback reach a port inside; with *auto*, each port that the command
	listens on, while it does. For other commands, see *cordon.shareLocalhost* in
	*cordon-settings*(5).

*--explain*
	Look for refused paths in output that goes to a pipe or a file, as Cordon
	does for a terminal and for an agent's calls.

*--stage*[=_name_]
	Not for *learn* and *gate*. Hold back every write in the writable
	directories and the home directory, for *cordon changes* to review. The
	next command with the same project and _name_ sees them.

*--trace*
	Name each path that is refused, with the process and the rule. This slows
	file calls down.

*--timeout* _seconds_
	Stop the command then, and exit 124.

*--keep-fd* _n_
	Let the command inherit descriptor _n_. All others above 2 are closed,
	but for a pipe that an argument names as /dev/fd/_n_.

*--no-prompt*
	Refuse instead of asking.

*--quiet*
	Print nothing but Cordon's own errors, and gaps in the protection.

## For gate and check command

*--dangerously-disable-sandbox*
	Ask to run the call outside the sandbox.

*--host* _host_
	In the _auto_ mode, open _host_ to this call alone.

## For the others

*--json*
	*changes*, *check*, *config*, *doctor*, *log*: print JSON.

*--stage*=_name_
	*changes*: the stage to review, if not the default one.

*--all*
	*changes apply*: take the risky staged changes too.

*--force*
	*changes apply*, *changes undo*: overwrite what has changed on the host
	since.

*--scope* _local_|_project_|_user_
	*config*: the file to edit, by default _local_; or the one scope to show.

*--create*
	*config add*: create an _allowWrite_ directory that is missing.

*--apply*
	*learn*: save the proposals without asking.

*-f*, *--follow*
	*log*: go on printing new lines.

*--install*, *--uninstall*
	*hook*: put Cordon into the agent's settings, or restore them. With *--scope*
	_user_, for every project; the default is _local_.

*--agent* _agent_
	*hook*: _claude_ (the default), _codex_, _gemini_ or _opencode_.

*--revoke*
	*trust*: forget what was trusted in this repository.

# EXIT STATUS

*run*, *shell*, *agent*, *gate* and *learn* exit as the command does, also by a
signal, except for:

*124*
	The time ran out.

*125*
	Cordon's own error. Nothing ran.

*126*
	The program cannot be executed, or the gate refused the call.

*127*
	The program was not found.

*check* exits 0 for allow, 1 for deny, 3 for ask, and 2 for a usage or settings
error. *hook* exits 2 on any error of its own, which blocks the call. *srt* exits
as its command does, or 1. The others exit 0, 1 on a failure, and 2 on a usage error.

# ENVIRONMENT

*CLAUDE_CONFIG_DIR*
	Holds the user's settings, in place of _~/.claude_.

*CLAUDE_CODE_TMPDIR*
	Where the temporary directory for commands is made.

*CLAUDE_CODE_SUBPROCESS_ENV_SCRUB*
	If 1, well-known credential variables are kept from commands.

*HTTP_PROXY*, *HTTPS_PROXY*, *NO_PROXY*
	An upstream proxy for the connections that Cordon allows.

*XDG_CONFIG_HOME*
	Holds _cordon/profiles_, your own profiles.

*XDG_STATE_HOME*, *XDG_CACHE_HOME*
	Each holds a directory _cordon_: the first for trust, the log and what waits
	for review, the second for each project's package caches.

*PAGER*
	Shows *cordon changes diff* on a terminal. The default is *less*.

*NO_COLOR*
	Turns colour off.

# FILES

These are below _/usr_, or _/usr/local_ after *meson install*.

_share/doc/cordon/README.md_
	The start of the manual, which has the details, the limits and what to do
	when upgrading.

# APPARMOR

Ubuntu 24.04 and later let only programs with an AppArmor profile use user
namespaces. The Debian package loads one. After *meson install*, run:

```
sudo cp /usr/local/share/cordon/apparmor/cordon /etc/apparmor.d/
sudo systemctl reload apparmor
```

# EXAMPLES

Build a project that may fetch from one host:

```
cordon run --allow-host files.example.test -- make
```

Allow that host from now on, and hide your keys:

```
cordon config add sandbox.network.allowedDomains files.example.test
cordon config add --scope user sandbox.filesystem.denyRead '~/.ssh'
```

See what a command would do, and then let it:

```
cordon run --stage -- touch new-file
cordon changes diff
cordon changes apply
```

Ask why a path cannot be written:

```
cordon check write .git/hooks/pre-commit
```

# SEE ALSO

*cordon-settings*(5), *user_namespaces*(7), *seccomp*(2), *landlock*(7)
