package sandbox

import (
	"crypto"
	"crypto/rand"
	"crypto/rsa"
	"crypto/sha256"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"strings"
	"time"

	iam "google.golang.org/api/iam/v1"
)

// accountKey is the half of a service account key that Google keeps.
type accountKey struct {
	resource *iam.ServiceAccountKey
	public   *rsa.PublicKey
}

func createKey(c *call, account *serviceAccount, _ *iam.CreateServiceAccountKeyRequest) (any, error) {
	private, err := rsa.GenerateKey(rand.Reader, 2048)
	if err != nil {
		return nil, err
	}
	der, err := x509.MarshalPKCS8PrivateKey(private)
	if err != nil {
		return nil, err
	}
	id := randomHex(20)
	key := &accountKey{public: &private.PublicKey, resource: &iam.ServiceAccountKey{
		Name:           account.resource.Name + "/keys/" + id,
		KeyAlgorithm:   "KEY_ALG_RSA_2048",
		KeyType:        "USER_MANAGED",
		ValidAfterTime: timestamp(),
	}}
	account.keys[id] = key

	answer := clone(key.resource)
	answer.PrivateKeyType = "TYPE_GOOGLE_CREDENTIALS_FILE"
	answer.PrivateKeyData = base64.StdEncoding.EncodeToString(encode(map[string]string{
		"type":           "service_account",
		"project_id":     c.project.ID,
		"private_key_id": id,
		"private_key":    string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: der})),
		"client_email":   account.resource.Email,
		"client_id":      account.resource.UniqueId,
		"token_uri":      "https://" + oauthHost + "/token",
	}))
	return answer, nil
}

func getKey(c *call, account *serviceAccount) (any, error) {
	key := account.keys[c.PathValue("key")]
	if key == nil {
		return nil, notFound("Service account key %s does not exist.", c.PathValue("key"))
	}
	return key.resource, nil
}

func deleteKey(c *call, account *serviceAccount) (any, error) {
	if _, err := getKey(c, account); err != nil {
		return nil, err
	}
	delete(account.keys, c.PathValue("key"))
	return iam.Empty{}, nil
}

// signer returns the service account whose key signed an unexpired JWT, or
// nil. It needs the lock.
func (c *Cloud) signer(jwt string) *principal {
	parts := strings.Split(jwt, ".")
	if len(parts) != 3 {
		return nil
	}
	var claims struct {
		Issuer  string `json:"iss"`
		Expires int64  `json:"exp"`
	}
	payload, err := base64.RawURLEncoding.DecodeString(parts[1])
	if err != nil || json.Unmarshal(payload, &claims) != nil || claims.Expires < time.Now().Unix() {
		return nil
	}
	signature, err := base64.RawURLEncoding.DecodeString(parts[2])
	if err != nil {
		return nil
	}
	signed := sha256.Sum256([]byte(parts[0] + "." + parts[1]))
	for _, p := range c.projects {
		account := p.accounts[claims.Issuer]
		if account == nil || account.resource.Disabled {
			continue
		}
		for _, key := range account.keys {
			if rsa.VerifyPKCS1v15(key.public, crypto.SHA256, signed[:], signature) == nil {
				return &principal{project: p, email: claims.Issuer}
			}
		}
	}
	return nil
}
