"""Made-up secrets, built when a test runs, so that the repository holds none.

    from test_scan_samples import sample
    host.owner.write(app / "notes.txt", sample("github-token"))

In a template, {a36} is 36 random bytes of the alphabet `a`, and {U} is a UUID. A `|` is dropped:
it keeps a template from being found itself.
"""

import random
import re
import string
import uuid

ALNUM = string.ascii_letters + string.digits
ALPHABETS = {"a": ALNUM, "l": string.ascii_lowercase + string.digits, "h": "0123456789abcdef",
             "u": string.ascii_uppercase + string.digits, "H": "0123456789ABCDEF",
             "b": ALNUM + "+/", "s": ALNUM + "-_", "d": string.digits, "w": string.ascii_letters,
             "t": string.ascii_lowercase + "234567"}
FIELD = re.compile(r"\{([a-zA-Z])(\d*)\}")
BECH32 = "qpzry9x8gf2tvdw0s3jn54khce6mua7l"


def table(text):
    return dict(line.replace("\\n", "\n").split(" ", 1) for line in text.strip().split("\n"))


HIGH = table(r"""
private-key -----BEGIN RSA PRIVATE| KEY-----\nMIIE{b60}\n{b64}\n-----END RSA PRIVATE KEY-----
openssh-private-key -----BEGIN OPENSSH PRIVATE| KEY-----\nb3BlbnNzaC1rZXktdjE{b51}\n{b70}
pgp-private-key -----BEGIN PGP PRIVATE| KEY BLOCK-----\nVersion: 2\n\nlQ{b62}\n{b64}
ssh2-private-key ---- BEGIN SSH2 ENCRYPTED PRIVATE| KEY ----\nComment: "key"\n{b70}
putty-private-key Private-Lines: 1\nAAAA{a44}
base64-private-key LS0tLS1CRUdJTiBSU0EgUFJJVkFURSBLRVkt{a160}
wireguard-private-key PrivateKey = {b42}E=
git-remote-password url = https://alice:{a14}@git.test/app.git
git-remote-token url = https://{h40}@git.test/app.git
git-extra-header extraheader = AUTHORIZATION: basic {a14}
aws-access-key AKIA{u16}
aws-secret-key aws_secret_access_key = {b40}
aws-session-token IQoJb3JpZ2luX2Vj{b300}
aws-bedrock-key ABSKQmVkcm9ja0FQSUtleS{b110}
amazon-mws-token amzn.mws.{U}
google-access-token ya29.{s160}
google-refresh-token 1//0{s12}CgYIARAAG{s78}
firebase-server-key AAAA{s7}:APA91b{s134}
azure-storage-key AccountName=a;AccountKey={b86}==
azure-shared-access-key SharedAccessKey={b43}=
azure-client-secret {a3}8Q~{s34}
azure-service-key {a52}JQQJ99{a26}
alibaba-access-key LTAI5t{a18}
tencent-secret-id AKID{a32}
yandex-api-key AQVN{s36}
digitalocean-token dop_v1_{h64}
heroku-token HRKU-{s60}
fly-token fm2_lJPE{b180}
netlify-token nfp_{a36}
vercel-token vcp_{a56}
vercel-blob-token vercel_blob_rw_{a16}_{a30}
render-key rnd_{a28}
cloudflare-origin-key v1.0-{h24}-{h146}
openshift-token sha256~{s43}
tailscale-key tskey-auth-{a12}CNTRL-{a33}
terraform-token {a14}.atlasv1.{a67}
vault-token hvs.{s91}
pulumi-token pul-{h40}
doppler-token dp.st.dev.{a43}
onepassword-service-token ops_eyJ{a300}
onepassword-secret-key A3-{u6}-{u6}-{u5}-{u5}-{u5}-{u5}
github-token ghp_{a36}
github-fine-grained-token github_pat_{a22}_{a59}
github-oauth-token gho_{a36}
github-app-token ghs_{a36}
github-refresh-token ghr_{a76}
gitlab-token glpat-{s20}
gitlab-deploy-token gldt-{s20}
gitlab-runner-token glrt-{s20}
gitlab-job-token glcbt-64_{s20}
gitlab-trigger-token glptt-{h40}
gitlab-application-secret gloas-{h64}
gitlab-agent-token glagent-{s50}
gitlab-other-token glft-{s20}
bitbucket-app-password ATBB{a24}{H8}
atlassian-token ATATT3xFfGF0{s171}={H8}
sourcegraph-token sgp_{h16}_{h40}
circleci-token CCIPAT_{a22}_{h40}
buildkite-token bkua_{h40}
harness-token pat.{s22}.{h24}.{a20}
sonar-token squ_{h40}
postman-key PMAK-{h24}-{h34}
npm-token npm_{a36}
npmrc-credential //registry.test/:_authToken={U}
pypi-token pypi-AgEIcHlwaS5vcmc{s150}
rubygems-key rubygems_{h48}
crates-io-token token = "cio{a32}"
nuget-key oy2c{t42}
docker-token dckr_pat_{s27}
artifactory-key AKCp{a69}
artifactory-token cmVmdGtuOjAxO{a51}
clojars-token CLOJARS_{h60}
anthropic-key sk-ant-api03-{s93}AA
anthropic-admin-key sk-ant-admin01-{s93}AA
anthropic-oauth-token sk-ant-oat01-{s93}AA
openai-key sk-proj-{s74}T3BlbkFJ{s74}
openai-legacy-key sk-{a20}T3BlbkFJ{a20}
openrouter-key sk-or-v1-{h64}
huggingface-token hf_{w34}
groq-key gsk_{a52}
xai-key xai-{a80}
perplexity-key pplx-{a48}
replicate-token r8_{a37}
together-key tgp_v1_{s43}
cerebras-key csk-{l48}
nvidia-key nvapi-{s64}
langsmith-key lsv2_pt_{h32}_{h10}
langfuse-key sk-lf-{U}
pinecone-key pcsk_{a6}_{a63}
tavily-key tvly-dev-{a32}
jina-key jina_{h32}{s28}
stripe-secret-key sk_live_{a99}
stripe-restricted-key rk_live_{a24}
square-token sq0atp-{s22}
square-secret sq0csp-{s43}
braintree-token access_token$production${l16}${h32}
flutterwave-key FLWSECK-{h32}-X
mercadopago-token APP_USR-{d16}-{d6}-{h32}-{d9}
paddle-key pdl_live_apikey_{l26}_{a22}_{a3}
plaid-token access-production-{U}
shopify-token shpat_{h32}
shopify-secret shpss_{h32}
shippo-token shippo_live_{h40}
easypost-key EZAK{a54}
duffel-token duffel_live_{s43}
slack-bot-token xoxb-{d12}-{d13}-{a24}
slack-user-token xoxp-{d12}-{d12}-{d13}-{h32}
slack-app-token xapp-1-A{u10}-{d13}-{h64}
slack-rotating-token xoxe-1-{a146}
slack-webhook https://hooks.slack.com/services/T{u10}/B{u10}/{a24}
discord-webhook https://discord.com/api/webhooks/{d19}/{s68}
telegram-bot-token {d10}:AAF{s32}
teams-webhook https://a.webhook.office.com/webhookb2/{U}@{U}/IncomingWebhook/{h32}
google-chat-webhook https://chat.googleapis.com/v1/spaces/{s11}/messages?key={s39}&token={s43}
feishu-webhook https://open.feishu.cn/open-apis/bot/v2/hook/{U}
dingtalk-webhook https://oapi.dingtalk.com/robot/send?access_token={h64}
matrix-token syt_YWxpY2U_{w20}_{a6}
sendgrid-key SG.{s22}.{s43}
mailchimp-key {h32}-us14
brevo-key xkeysib-{h64}-{a16}
notion-token ntn_{d11}{a35}
linear-key lin_api_{a40}
figma-token figd_{s40}
airtable-token pat{a14}.{h64}
hubspot-token pat-na1-{U}
typeform-token tfp_{a44}_{a14}
contentful-token CFPAT-{s43}
mapbox-secret-token sk.eyJ1Ijoi{a60}.{s22}
new-relic-user-key NRAK-{u27}
new-relic-license-key {h36}NRAL
new-relic-insights-key NRII-{s32}
sentry-user-token sntryu_{h64}
sentry-organization-token sntrys_eyJ{a120}_{b43}
grafana-service-token glsa_{a32}_{h8}
grafana-cloud-token glc_eyJ{a120}
grafana-key eyJrIjoi{a80}
dynatrace-token dt0c01.{u24}.{u64}
posthog-key phx_{a47}
axiom-token xaat-{U}
planetscale-password pscale_pw_{s43}
planetscale-token pscale_tkn_{s43}
supabase-token sbp_{h40}
supabase-secret-key sb_secret_{a22}_{a8}
neon-key napi_{l64}
neon-password postgresql://app:npg_{a12}@ep-cool-lake.neon.test/db
databricks-token dapi{h32}
astra-token AstraCS:{a24}:{h64}
aiven-password AVNS_{s19}
cockroach-key CCDB1_{a22}_{a40}
prefect-key pnu_{a36}
cloudinary-url cloudinary://{d15}:{s27}@cloud
""")

MEDIUM = table(r"""
aws-temporary-access-key ASIA{u16}
aws-appsync-key da2-{l26}
google-api-key AIzaSy{s33}
google-oauth-secret GOCSPX-{s28}
azure-sas-token ?sv=2022-11-02&sp=r&sig={a43}%3D
cloudflare-token CLOUDFLARE_API_TOKEN={s40}
hetzner-token HCLOUD_TOKEN={a64}
linode-token LINODE_TOKEN={h64}
scaleway-secret-key SCW_SECRET_KEY={U}
fastly-token fastly_key: {s32}
akamai-token access_token = akab-{l16}-{l16}
ibm-cloud-key IBMCLOUD_API_KEY={s44}
ngrok-token NGROK_AUTHTOKEN={a27}_{a21}
gitea-token GITEA_TOKEN={h40}
travis-token TRAVIS_TOKEN={s22}
octopus-key API-{u30}
codecov-token CODECOV_TOKEN: {U}
snyk-token SNYK_TOKEN={U}
docker-config-auth "auth": "{a36}"
anaconda-token ANACONDA_API_TOKEN=al-{U}
deepseek-key sk-{h32}
model-api-key sk-{a48}
fireworks-key FIREWORKS_API_KEY=fw_{a24}
elevenlabs-key ELEVENLABS_API_KEY=sk_{h48}
cohere-key CO_API_KEY={a40}
mistral-key MISTRAL_API_KEY={a32}
wandb-key WANDB_API_KEY={h40}
deepgram-key "deepgramKey": "{h40}"
assemblyai-key assemblyai.key = '{h32}'
stripe-test-key sk_test_{a24}
stripe-webhook-secret whsec_{a32}
paypal-secret PAYPAL_CLIENT_SECRET=E{s79}
razorpay-secret RAZORPAY_KEY_SECRET={a24}
mollie-key MOLLIE_KEY=live_{a30}
adyen-key ADYEN_API_KEY=AQE{b100}
gocardless-token GOCARDLESS_TOKEN=live_{s40}
woocommerce-secret consumer_secret => 'cs_{h40}'
discord-bot-token DISCORD_TOKEN=M{a25}.{a6}.{s38}
twilio-token TWILIO_AUTH_TOKEN={h32}
mailgun-key MAILGUN_KEY=key-{h32}
resend-key RESEND_API_KEY=re_{a8}_{a24}
postmark-token X-Postmark-Server-Token: {U}
twitter-bearer-token BEARER_TOKEN=AAAAAAAAAAAAAAAAAAAAA{a88}
dropbox-token DROPBOX_TOKEN=sl.{s140}
okta-token SSWS 00{s40}
zendesk-token ZENDESK_TOKEN={a40}
datadog-key DD_API_KEY={h32}
honeycomb-key x-honeycomb-team: {a22}
pagerduty-token PAGERDUTY_TOKEN=u+{a18}
opsgenie-key GenieKey {U}
splunk-token Splunk {U}
rollbar-token ROLLBAR_ACCESS_TOKEN={h32}
launchdarkly-token LAUNCHDARKLY_KEY=sdk-{U}
influxdb-token INFLUX_TOKEN={s86}==
algolia-admin-key ALGOLIA_ADMIN_KEY={h32}
database-url-password postgres:|//app:{a14}@db.test/app
connection-string-password Server=db;User Id=app;Password={a14};
jwt eyJhbGciOiJIUzI1NiJ9.eyJ{a60}.{s43}
netrc-password machine files.test login alice password {a14}
""")

LOW = table(r"""
url-password ftp:|//alice:{a8}@files.test/
authorization-header Authorization: Bearer {a32}
assigned-secret client_secret = "7{a31}"
assigned-password password: "7k{a14}"
""")

CHECKSUMMED = {"age-secret-key": ("age-secret-key-", str.upper),
               "nostr-secret-key": ("nsec", str.lower)}
TEMPLATES = {**HIGH, **MEDIUM, **LOW}
CONFIDENCE = {**dict.fromkeys([*HIGH, *CHECKSUMMED], "high"), **dict.fromkeys(MEDIUM, "medium"),
              **dict.fromkeys(LOW, "low")}


def bech32(prefix, data):
    """BIP 173."""
    check = 1
    for value in [*(ord(c) >> 5 for c in prefix), 0, *(ord(c) & 31 for c in prefix), *data,
                  *[0] * 6]:
        top, check = check >> 25, (check & 0x1ffffff) << 5 ^ value
        for i, term in enumerate((0x3b6a57b2, 0x26508e6d, 0x1ea119fa, 0x3d4233dd, 0x2a1462b3)):
            check ^= term * (top >> i & 1)
    data = data + [(check ^ 1) >> 5 * (5 - i) & 31 for i in range(6)]
    return prefix + "1" + "".join(BECH32[value] for value in data)


def sample(rule, seed=0, change=lambda part: part):
    """Text that the rule must find. `change` is applied to each random part."""
    chance = random.Random(f"{rule} {seed}")
    if rule in CHECKSUMMED:
        prefix, case = CHECKSUMMED[rule]
        text = case(bech32(prefix, [chance.randrange(32) for _ in range(52)]))
        return text[:-58] + change(text[-58:])

    def fill(field):
        if field[1] == "U":
            return change(str(uuid.UUID(int=chance.getrandbits(128), version=4)))
        return change("".join(chance.choices(ALPHABETS[field[1]], k=int(field[2]))))
    return FIELD.sub(fill, TEMPLATES[rule].replace("|", ""))
