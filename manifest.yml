# Made by `roundtable manifest`. Paste it at https://api.slack.com/apps → Create New App → From a manifest.
display_information:
  name: Roundtable
  description: A panel of persona agents discusses your question in the thread.
  background_color: '#0f6b63'
features:
  bot_user:
    display_name: roundtable
    always_online: false
  app_home:
    home_tab_enabled: true
    messages_tab_enabled: true
    messages_tab_read_only_enabled: false
  shortcuts:
    - name: Ask a panel
      type: message
      callback_id: ask_a_panel
      description: Have a panel discuss this message in its thread
  slash_commands:
    - command: /roundtable
      description: Ask a panel, or see panels and usage
      usage_hint: TOPIC | help | panels | decisions | usage | stop
      should_escape: true
oauth_config:
  scopes:
    bot:
      - app_mentions:read
      - canvases:read
      - channels:history
      - channels:read
      - chat:write
      - chat:write.customize
      - commands
      - files:read
      - files:write
      - groups:history
      - groups:read
      - im:history
      - mpim:history
      - mpim:read
      - reactions:read
      - reactions:write
      - users:read
settings:
  event_subscriptions:
    bot_events:
      - app_home_opened
      - app_mention
      - channel_left
      - group_left
      - message.channels
      - message.groups
      - message.im
      - message.mpim
      - reaction_added
  interactivity:
    is_enabled: true
  org_deploy_enabled: false
  socket_mode_enabled: true
  token_rotation_enabled: false
