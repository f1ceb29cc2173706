# For https://api.slack.com/apps → Create New App → From a manifest.
display_information:
  name: Roundtable
  description: A panel of persona agents discusses your question in the thread.
  background_color: "#0f6b63"
features:
  bot_user:
    display_name: roundtable
    always_online: false
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - channels:history
      - channels:read
      - chat:write
      - chat:write.customize
      - groups:history
      - groups:read
      - reactions:read
      - reactions:write
      - users:read
settings:
  event_subscriptions:
    bot_events:
      - app_mention
      - channel_left
      - group_left
      - message.channels
      - message.groups
      - reaction_added
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  socket_mode_enabled: true
  token_rotation_enabled: false
