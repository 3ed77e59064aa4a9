# Dovetail beside a node. In this folder, name an image that you trust and that has bitcoind:
#   echo NODE_IMAGE=IMAGE > .env
#   docker compose up --detach
# Dovetail's own settings are in compose.toml.

name: dovetail

services:
  dovetail:
    build:
      context: ../..
      dockerfile: tools/packaging/Containerfile
    depends_on: [node]
    restart: unless-stopped
    stop_grace_period: 1m
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # Neither port has a password. Without 127.0.0.1, Docker would open them past your firewall.
    ports:
      - 127.0.0.1:8080:8080
      - 127.0.0.1:50001:50001
    networks:
      default:
        ipv4_address: 172.29.83.3
    volumes:
      - store:/var/lib/dovetail
      - cookie:/node-cookie:ro
      - ./compose.toml:/etc/dovetail/dovetail.toml:ro

  node:
    image: ${NODE_IMAGE:?name an image that has your node}
    entrypoint: ["${NODE_PROGRAM:-bitcoind}"]
    command:
      - -datadir=/node-data
      - -printtoconsole
      - -disablewallet
      - -listen
      - -port=8333
      - -whitelist=noban,mempool,relay,forcerelay@172.29.83.3
      - -server
      - -rpcport=8332
      - -rpcbind=0.0.0.0
      - -rpcallowip=172.29.83.3
      # The node makes up a login at each start, so no password is written anywhere.
      - -rpccookiefile=/node-cookie/cookie
    # This is Dovetail's user, who can therefore read the cookie.
    user: "10001:10001"
    depends_on:
      volume-owner:
        condition: service_completed_successfully
    restart: unless-stopped
    stop_grace_period: 10m
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    networks:
      default:
        ipv4_address: 172.29.83.2
    volumes: &node-volumes
      - chain:/node-data
      - cookie:/node-cookie

  # A new volume belongs to root.
  volume-owner:
    image: ${NODE_IMAGE}
    entrypoint: [chown, "10001:10001", /node-data, /node-cookie]
    user: "0"
    network_mode: none
    volumes: *node-volumes

# The addresses are fixed because the node gives its permissions by address.
networks:
  default:
    ipam:
      config:
        - subnet: 172.29.83.0/24

volumes:
  store:
  chain:
  cookie:
