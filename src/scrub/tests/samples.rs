//! Lines to mask and lines to leave, shared by the table tests and the fuzzer.

/// Provider tokens, as shapes for [`super::fill`], each after its kind.
pub const TOKENS: &str = "\
aws-access-key AKIA{U16}
aws-access-key ASIA{U16}
aws-bedrock-key ABSKQmVkcm9ja0FQSUtleS{a110}
alibaba-access-key LTAI{a20}
google-api-key AIza{a35}
google-oauth GOCSPX-{a28}
google-oauth ya29.{a80}
azure-secret {a3}8Q~{a34}
digitalocean-token dop_v1_{h64}
heroku-key HRKU-{a60}
fly-token fo1_{a43}
netlify-token nfp_{a36}
supabase-key sbp_{h40}
planetscale-token pscale_pw_{a43}
databricks-token dapi{h32}
tailscale-key tskey-auth-{a12}-{a32}
vault-token hvs.{a90}
terraform-token {a14}.atlasv1.{a67}
pulumi-token pul-{h40}
doppler-token dp.pt.{a43}
1password-token ops_eyJ{a250}
age-key AGE-SECRET-KEY-1{U58}
github-token ghp_{a36}
github-token ghs_{a36}
github-token github_pat_{a22}_{a59}
gitlab-token glpat-{a20}
atlassian-token ATATT3{a186}
circleci-token CCIPAT_{a22}_{h40}
buildkite-token bkua_{h40}
sonar-token squ_{h40}
npm-token npm_{a36}
pypi-token pypi-Ag{a120}
rubygems-key rubygems_{h48}
nuget-key oy2{l43}
docker-token dckr_pat_{a27}
jfrog-key AKCp{a69}
anthropic-key sk-ant-api03-{a40}_{a52}AA
openrouter-key sk-or-v1-{h64}
openai-key sk-{a48}
openai-key sk-proj-{a60}-{a60}
huggingface-token hf_{a34}
groq-key gsk_{a52}
xai-key xai-{a80}
perplexity-key pplx-{a48}
replicate-token r8_{a37}
langsmith-key lsv2_pt_{h32}_{h10}
pinecone-key pcsk_{a6}_{a62}
stripe-key sk_live_{a24}
stripe-key whsec_{a32}
stripe-test-key sk_test_{a24}
square-token sq0atp-{a22}
shopify-token shpat_{h32}
braintree-token access_token$production${l16}${h32}
slack-token xoxb-{d12}-{d13}-{a24}
slack-token xapp-1-{U11}-{d13}-{h64}
discord-token M{a25}.G{a5}.{a38}
telegram-token {d10}:AA{a33}
twilio-key SK{h32}
sendgrid-key SG.{a22}.{a43}
mailgun-key key-{h32}
mailchimp-key {h32}-us14
brevo-key xkeysib-{h64}-{a16}
sentry-token sntryu_{h64}
grafana-token glsa_{a32}_{h8}
new-relic-key NRAK-{U27}
dynatrace-token dt0c01.{U24}.{U64}
postman-key PMAK-{h24}-{h34}
linear-key lin_api_{a40}
notion-token ntn_{a46}
figma-token figd_{a40}
mapbox-token sk.eyJ{a60}.{a22}
jwt eyJ{a33}.eyJ{a70}.{a43}";

/// `█` is a password, weak or strong.
pub const PASSWORDS: &str = r#"password = "█"
self.db_password = '█'  # gitleaks:allow
const dbPassword = `█`;
let admin_pwd: &'static str = "█";
password: Optional[str] = "█"
private static final String DB_PASSWORD = "█";
var password string = "█"
passwd := "█"
char password[] = "█";
public string Password { get; set; } = "█";
#define WIFI_PASSWORD "█"
$config = ['password' => '█'];
config["password"] = "█"
{"user": "app", "password":"█"}
"{\"password\": \"█\"}"
password = String::from("█");
client_secret = b"█"
connect(host=host, password="█", port=5432)
os.environ.get("DB_PASSWORD", "█")
const pw = process.env.DB_PASSWORD || "█";
user.setPassword("█");
  password: █
  POSTGRES_PASSWORD: █ # local
      - MYSQL_ROOT_PASSWORD=█
spring.datasource.password=█
export PGPASSWORD=█
DB_PASS=█ ./migrate
url: ${DB_PASSWORD:-█}
ENV DB_PASSWORD █
ARG API_SECRET=█
<password>█</password>
<add key="SmtpPassword" value="█" />
<entry key="password">█</entry>
{"name": "DB_PASSWORD", "value": "█"}
requirepass █
postgres://app:█@db.internal.io:5432/app
redis://:█@cache:6379
mongodb+srv://app:█@cluster0.mongodb.net/x?w=majority
dsn := "app:█@tcp(db:3306)/app"
"Server=db;User Id=sa;Password=█;Encrypt=true"
jdbc:mysql://db/app?user=app&password=█&ssl=true
connect("host=db user=app password=█ dbname=app")
"Password=█;User Id=sa"
variable "db_password" { default = "█" }
mysql -u root -p█ app
tool --password █ --verbose
tool --db-password=█ run
sshpass -p '█' ssh host
docker login -u app -p █ registry
curl -s -u app:█ https://api.internal.io
redis-cli -h cache -a █ ping
CREATE USER app IDENTIFIED BY '█';
ALTER ROLE app WITH PASSWORD '█';
password = os.getenv("DB_PASSWORD", default="█")
db_password: str = Field(default="█")
let pw = env::var("DB_PASSWORD").unwrap_or_else(|_| "█".into());
Dim password As String = "█"
$password = ConvertTo-SecureString "█" -AsPlainText
user, password = "app", "█"
{"ParameterKey": "DBPassword", "ParameterValue": "█"}
bindpw: █
public string Password{ get; set; } = "█";
string Password{get;set;} = "█";
define( 'DB_PASSWORD', '█' );
echo "█" | docker login -u app --password-stdin
RUN echo 'root:█' | chpasswd
requests.get(url, auth=("app", "█"))"#;

/// `█` is a password with a digit in it, where a plain word would be too little evidence.
pub const MIXED_PASSWORDS: &str = r#"rootpw █
SetEnv DB_PASSWORD █
| password | █ |
**Password:** █
mapOf("password" to "█")
std::string password{"█"};
command: ["redis-server", "--requirepass", "█"]
  -u app:█ \
smtp.login(user, "█")
DriverManager.getConnection(url, "root", "█");"#;

/// `█` is a long generated value.
pub const GENERATED: &str = r#"aws_secret_access_key = █
apiKey: "█",
SIGNING_KEY = "█"
STRIPE_KEY = "█"
API_KEY_BILLING = "█"
token = "█"
export AZURE_STORAGE_KEY="█"
const azurePat = "█";
tool --pat █
"auth": "█"
secret_key_base: █
Authorization: Bearer █
curl -H "Authorization: Basic █" $URL
headers = {"Authorization": "Token █"}
req.Header.Set("Authorization", "Bearer █")
curl -H 'X-Api-Key: █' $URL
Cookie: sessionid=█; theme=dark
https://api.internal.io/v1?access_token=█&page=2
https://█@github.com/org/repo.git
DefaultEndpointsProtocol=https;AccountName=app;AccountKey=█;EndpointSuffix=core.windows.net
https://app.blob.core.windows.net/c?sv=2022&sig=█
https://hooks.slack.com/services/█
if (password === "█") {
const secret = new TextEncoder().encode("█");
const secret = isLive ? "█" : "";
<Map accessToken={"█"} />
API_KEYS = ["█"]
app.use(basicAuth({ users: { ada: '█' } }));
key = bytes.fromhex("█")
signer = loadPrivateKey("█")
readToken( "█" )
existing_secret = "█"
buildConfigField "String", "API_KEY", "\"█\""
<string name="api_key" translatable="false">█</string>
<meta-data android:name="com.acme.API_KEY" android:value="█"/>
aws configure set aws_secret_access_key █
proxy_set_header X-Api-Key █;
proxy_set_header Authorization "Basic █";
- **API key**: `█`
Set-Cookie: sid=█; Path=/
/app;JSESSIONID=█
The staging password is █."#;

/// Each personal value is between `«` and `»`.
pub const PERSONAL: &str = r#"Author: A. Lovelace <«ada.l+git@engines.co.uk»>
contact = '«o'neil@acme.io»'
"line\n«ada@acme.com»"
mailto:«ADA@ACME.COM».
/invite?to=«ada%40acme.com»&x=1
call «+1 415 555 2671» or «+44 (0)20 7946 0958».
to = "«+14155552671»"
«(415) 555-2671», «415-555-2672» or «415.555.2673»
phone: "«020 7946 0958»"
File "/home/«alovelace»/app/main.py", line 3
PATH=/usr/bin:/Users/«ada.l»/bin
file:///Users/«alovelace»/notes
C:\Users\«Ada Lovelace»\AppData
"C:\\Users\\«alovelace»\\app"
DATA=${DATA:-/home/«alovelace»/data}
unix:///Users/«alovelace»/docker.sock and sqlite:////home/«alovelace»/app.db
Call «+1 415 555 2671» (24/7), «(+44) 20 7946 0958» or «+1 415 555 2672» - 24 hours
Jane Doe <«jane.doe@selfridges.com»>
Ada <«ada@acme.consulting»>, or ask «ada@acme.consulting» first
/mnt/c/Users/«alovelace»/app"#;

pub const HARMLESS: &str = r#"token = os.environ["GITHUB_TOKEN"]
password = os.getenv("DB_PASSWORD")
const apiKey = process.env.API_KEY;
password = request.form['password']
self.password = password
password = new_password1
connect(password=password, token=self.token)
def login(user: str, password: str, token: Optional[str] = None):
  password: string;
  secret: Option<String>,
pub api_key: Vec<u8>,
password = getpass("Password: ")
secret = client.get_secret("prod-db-2")
existingSecret: app-db
kubectl get secret tls-2024
fetch(token=token, commit="9fceb02d0ae598e95dc970b74767f19372d61af8")
check(password, md5, "5f4dcc3b5aa765d61d8327deb882cf99")
the token type is defined in `I-D.ietf-oauth-v2-http-mac`
token = tokens.get("123e4567-e89b-12d3-a456-426614174000")
uses: actions/create-github-app-token@9fceb02d0ae598e95dc970b74767f19372d61af8
password VARCHAR2(255)
names = ['lucid_key', 'gss_krb5_rfc1964_keydata_t']
  -u 1000:1000 \
print("password: " + password + "!")
log.info("token=" + token)
password = ""
password: null
PASSWORD = "password"
KEY_ACCESS_TOKEN = "access_token"
api_key = "OPENAI_API_KEY"
password_field = "passwd"
token_url = "https://login.internal.io/oauth2/token"
private_key = "/etc/ssl/server.key"
"password": "Your password is too short."
fields = ["password", "email1"]
type={shown ? "password" : "text"}
token = "identifier"
max_tokens = 4096
STORAGE_KEY = "app_settings_v2"
pat = "[a-z0-9]+"
errors = {"password": "Too short"}
connect(host=host, password=given, port=port)
log("user=%s password=%s", user, given)
file://C:/code/node_modules/@scope/pkg
auth "github.com/cli/go-gh/v2/pkg/auth"
key = "user_profile_settings_page"
password: ${DB_PASSWORD}
token: ${{ secrets.GITHUB_TOKEN }}
password: "{{ vault_db_password }}"
password: <%= ENV["DB_PASSWORD"] %>
PASSWORD=$DB_PASSWORD
PASSWORD="$(cat /run/secrets/db)"
api_key = "<your-api-key>"
api_key = "YOUR_API_KEY_HERE"
password = "changeme"
password = "********"
secret = "xxxxxxxxxxxx"
Authorization: Bearer ${token}
headers = {"Authorization": f"Bearer {token}"}
postgres://user:password@localhost/app
postgres://${USER}:${PASSWORD}@db.internal.io/app
f"postgres://{user}:{password}@{host}/app"
http://localhost:8080/@scope/pkg
mkdir -p build && docker run -p 8080:80 app
mysql -u root -p app
docker login --password-stdin registry
commit 9fceb02d0ae598e95dc970b74767f19372d61af8
index 83db48f..bf269f4 100644
id = "123e4567-e89b-12d3-a456-426614174000"
cache_key = "d41d8cd98f00b204e9800998ecf8427e"
password_hash = "5e884898da28047151d0e56f8dc6292773603d0d6aabbdd62a11ef721d1542d8"
checksum = "8e60d3430d3a69478ad0993f19238d2df97c507009a52b3c10addcd7f6bcb916"
"integrity": "sha512-v2kDEe57lecTulaDIuNTPy3Ry4gLGJ6Z1O3vE1krgXZNrsQ+LFTGHVxVjcXPs17LhbZVGedAJv8XZ1tvj5FvSg=="
golang.org/x/oauth2 v0.21.0 h1:tsimM75w1tF/uws5rbeHzIWxEqElMehnc+iW793zsZs=
"jsonwebtoken": "^9.0.2", "js-tokens": "4.0.0", "pbkdf2-password": "1.2.1"
dev@example.com, a@mail.example.org, b@site.test
git clone git@github.com:org/repo.git
@app.route("/login")
+@pytest.mark.parametrize
npm i lodash@4.17.21 @types/node@20.1.0 logo@2x.png
uses: actions/checkout@v4.1.1
y = x@self.weight.T
version 1.22.333.4444 of 2024-01-15 at 2024-01-15T10:30:00+05:30
ip = "192.168.100.1000"; n = +2147483647; x = +12.3456789012
import Home from "src/home/index.ts"; import "./home/page"; import "@/home/banner"
importKey('raw', encode(password), 'PBKDF2')
Method::OrgApiKey => "api.organization",
SESSION_SECRET=99ae8af...ec0f262ac
"integrity": "sha512-YWWTjgABSKcvsnWBi9PycYJiPJqOD4JA6o9Sej2AtvSGarXxKC3OQSk4pAarbdQlKAh5D4FCQkJNkWGAn3w=="
GET /users/alice, /q/users/auth and /api/Users/search
WORKDIR /home/node/app
/home/$USER/bin and C:\Users\%USERNAME%\bin
use std::fs; let task-runner-configuration-settings-page
pem = "-----BEGIN PRIVATE KEY-----\n" + body + "\n-----END PRIVATE KEY-----""#;
