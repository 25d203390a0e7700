# Each NAME.json here is compiled in as the profile NAME.
built_in_profiles = custom_target(
  output: 'built_in_profiles.c',
  depfile: 'built_in_profiles.d',
  command: [find_program('embed.py'), '@OUTPUT@', '@DEPFILE@'],
)
