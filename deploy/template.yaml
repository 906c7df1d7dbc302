AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: samewise behind an HTTP API, with its aliases in DynamoDB

Parameters:
  Token:
    Type: String
    NoEcho: true
    AllowedPattern: "[A-Za-z0-9_-]{24,}"
    Description: The secret that callers send as their bearer token. At least 24 letters, digits, - and _.

Resources:
  Aliases:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      BillingMode: PAY_PER_REQUEST
      AttributeDefinitions:
        - { AttributeName: generation, AttributeType: S }
        - { AttributeName: position, AttributeType: "N" }
      KeySchema:
        - { AttributeName: generation, KeyType: HASH }
        - { AttributeName: position, KeyType: RANGE }

  Matcher:
    Type: AWS::Serverless::Function
    Metadata:
      DockerContext: ..
      Dockerfile: deploy/Dockerfile
      DockerBuildArgs:
        REFERENCE: examples/vendors.csv
        "ON": name
    Properties:
      PackageType: Image
      Architectures: [x86_64]
      MemorySize: 3008
      Timeout: 30
      Environment:
        Variables:
          SAMEWISE_TOKEN: !Ref Token
          SAMEWISE_ALIASES: !Sub dynamodb://${Aliases}
      Policies:
        - DynamoDBReadPolicy:
            TableName: !Ref Aliases
      Events:
        Everything:
          Type: HttpApi

Outputs:
  Address:
    Value: !Sub https://${ServerlessHttpApi}.execute-api.${AWS::Region}.${AWS::URLSuffix}/
  Aliases:
    Description: Give this to samewise aliases as --table.
    Value: !Sub dynamodb://${Aliases}
