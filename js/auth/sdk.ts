// The official SDK's OAuth client. The build replaces this file with a bundle, so the SDK is no dependency.
export {
  checkResourceAllowed,
  computeScopeUnion,
  createPrivateKeyJwtAuth,
  discoverAuthorizationServerMetadata,
  discoverOAuthProtectedResourceMetadata,
  exchangeAuthorization,
  extractWWWAuthenticateParams,
  fetchToken,
  IssuerMismatchError,
  isStrictScopeSuperset,
  OAuthError,
  RegistrationRejectedError,
  refreshAuthorization,
  registerClient,
  startAuthorization,
  validateAuthorizationResponseIssuer,
} from "@modelcontextprotocol/client";
